"""What every route shares: the models, the corpus, and the queue of requests."""

import asyncio
import secrets
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ..files.readers import ocr
from ..files.results.searched import Origin, about_filter, in_documents, in_index
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.claims import Claim, Refusal
from ..inference.documents import CheckedDocument
from ..inference.errors import InputError
from ..inference.filters import FilterOptions, as_filter
from ..inference.verifier import Verifier
from ..storage import digest
from .limits import BUSY, MAX_REQUESTS, Busy
from .shared_parts import SharedParts

T = TypeVar("T")


class Service:
    """`about` names the model and the corpus, and `remarks` say which of the corpus's files were passed over."""

    def __init__(self, verifier: LoadedVerifier, about: dict[str, str], remarks: Sequence[str] = ()) -> None:
        self.about = about
        self._index = verifier.index
        self._remarks = remarks
        self._parts = SharedParts(verifier)
        self._threads = ThreadPoolExecutor(MAX_REQUESTS, "derec-request")
        self._requests = 0  # only the event loop counts them
        self._run = secrets.token_hex()

    @property
    def has_corpus(self) -> bool:
        return self._index is not None

    @property
    def is_full(self) -> bool:
        return self._requests >= MAX_REQUESTS

    def start(self) -> None:
        """A first claim loads the embedder and the index's vectors, so that no caller waits for that."""
        self._parts.turns.start()
        claim = {"claim": "It is ready."} if self.has_corpus else {"claim": "It is ready.", "documents": ["It is."]}
        with suppress(InputError):  # claims that bring their evidence need no embedder, and others will be told
            self._in_turn(lambda verifier: list(verifier.verify([claim])), threading.Event())

    def close(self) -> None:
        self._parts.turns.close()
        self._threads.shutdown(wait=False)

    async def run(self, work: Callable[[Verifier], T], left: threading.Event) -> T:
        """Give `work` a thread and a verifier. Once `left` is set, it gets no more of the models."""
        if self.is_full:
            raise Busy(BUSY)
        self._requests += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(self._in_turn, work, left))
        except asyncio.CancelledError:
            left.set()
            raise
        finally:
            self._requests -= 1

    def origin(
        self, options: FilterOptions, documents: Sequence[CheckedDocument] | None = None, remarks: Sequence[str] = ()
    ) -> Origin:
        """What a request with these filters searches: its own documents, or else the corpus."""
        wanted = as_filter(**options)
        about = self.about | about_filter(wanted)
        if documents is not None:
            about["Corpus"] = f"Your own documents ({len(documents)})"
            return Origin(about, in_documents(documents, wanted, remarks))
        return Origin(about, None if self._index is None else in_index(self._index, wanted, self._remarks))

    def slips(self, options: FilterOptions, claims: Iterable[Claim | Refusal]) -> list[str]:
        """What is amiss with the filter, in all that these claims search."""
        wanted, usable = as_filter(**options), [claim for claim in claims if isinstance(claim, Claim)]
        if wanted is None:
            return []
        documents = {document for claim in usable for document in claim.documents or []}
        said = wanted.slips(lambda part: part.admits_any(documents)) if documents else []
        if self._index is not None and any(claim.needs_corpus for claim in usable):
            said += wanted.slips(self._index.has_match)
        return list(dict.fromkeys(said))

    def fingerprint(self) -> str:
        """It changes whenever the same request might get another answer."""
        return digest([self._run, None if self._index is None else self._index.generation])

    def _in_turn(self, work: Callable[[Verifier], T], left: threading.Event) -> T:
        with self._parts.turns.visit(left) as caller, ocr.for_request(left):
            return work(self._parts.verifier_for(caller))
