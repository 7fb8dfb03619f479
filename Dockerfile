# The service, on the CPU, with the default models inside:
#
#   docker build -t derec .
#   docker run -p 127.0.0.1:7860:7860 -e DEREC_API_KEY -v "$PWD/articles:/corpus:ro" derec --corpus /corpus
#
# Add `-v derec-cache:/cache` to keep the corpus's index between runs, and `-e HF_HUB_OFFLINE=0` to fetch another model.
FROM python:3.11-slim

# For scanned PDFs.
RUN apt-get update && apt-get install --yes --no-install-recommends tesseract-ocr && rm -r /var/lib/apt/lists/*

WORKDIR /source
COPY constraints.txt ./
# The usual build of torch brings gigabytes of CUDA libraries. This index lacks the pinned versions of torch's own
# dependencies, so they come with the next install.
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt \
    --index-url https://download.pytorch.org/whl/cpu torch

COPY LICENSE README.md pyproject.toml setup.cfg ./
COPY derec_pipeline derec_pipeline
RUN pip install --no-cache-dir --constraint constraints.txt ".[cpu,documents,serve]" \
    && useradd --create-home --uid 1000 derec \
    && install --directory --owner derec --group derec /cache /models

USER 1000
WORKDIR /home/derec
# The models lie apart from the cache, so that a folder mounted on the cache does not hide them.
ENV HF_HOME=/cache HF_HUB_CACHE=/models PYTHONUNBUFFERED=1
# A verdict fetches just the files that the classifier and the embedder need, and fails the build if either cannot run.
RUN python -c "import derec_pipeline; derec_pipeline.load(corpus=['It is grey.'])('It is grey.')"
ENV HF_HUB_OFFLINE=1

EXPOSE 7860
# The first start embeds the corpus, which can take minutes. Unlike urllib, http.client never asks a proxy.
HEALTHCHECK --start-period=10m --timeout=10s CMD ["python", "-c", "import http.client, sys; \
    service = http.client.HTTPConnection('127.0.0.1', 7860); \
    service.request('GET', '/health'); \
    sys.exit(service.getresponse().status != 200)"]
# A container's first process gets only the signals that it handles, and Python handles this one while models load too.
STOPSIGNAL SIGINT
ENTRYPOINT ["derec", "serve", "--host", "0.0.0.0"]
