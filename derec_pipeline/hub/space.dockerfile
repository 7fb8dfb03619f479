FROM python:3.11-slim
# For scanned PDFs.
RUN apt-get update && apt-get install --yes --no-install-recommends tesseract-ocr && rm -r /var/lib/apt/lists/*
# A Space runs as user 1000, who must be able to write the models' cache.
RUN useradd --create-home --uid 1000 derec
WORKDIR /home/derec/space
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY --chown=derec . ./
USER derec
ENV HOME=/home/derec PYTHONUNBUFFERED=1
STOPSIGNAL SIGINT
CMD ["python", "app.py", "0.0.0.0", "7860"]
