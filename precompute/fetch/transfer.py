"""Downloads that retry and resume. A file appears under its name only when whole and checked."""

import math
import re
from collections.abc import Callable, Collection
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3
from requests.adapters import HTTPAdapter
from tqdm import tqdm

from annotator.errors import InputError
from annotator.version import VERSION
from precompute.sources.archives import FAULTS

TIMEOUT = 120  # seconds of silence; Ensembl is slow to assemble a large tree
BACKOFF = 1.0  # seconds, doubled at each retry, unless the server names a wait
PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
CHUNK_BYTES = 1 << 20

Check = Callable[[Path], object]  # raises one of FAULTS if the file is not what was asked for


class Absent(InputError):
    """The service works, and says that it has no such thing."""


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Reads Ensembl's decimal seconds too, such as `40.0`, which urllib3 rejects."""
        if re.fullmatch(r"\s*\d{1,9}\.\d*\s*", retry_after):
            retry_after = str(math.ceil(float(retry_after)))
        return super().parse_retry_after(retry_after)


class Downloader:
    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._session = requests.Session()
        # Ranges count bytes as they are sent, so they must be sent as they are stored.
        self._session.headers.update(
            {"User-Agent": f"vcf-annotate/{VERSION}", "Accept-Encoding": "identity"}
        )
        retry = _Retry(
            retries, backoff_factor=BACKOFF, status_forcelist=PASSING_FAULTS, raise_on_status=False
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def close(self) -> None:
        self._session.close()

    def get(self, url: str, path: Path, check: Check, absent: Collection[int] = (404,)) -> Path:
        """Downloads a file, unless it is there. The statuses in `absent` raise `Absent`."""
        if path.exists():
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        # Hidden, so that the readers pass over them.
        draft, stamp = (path.with_name(f".{path.name}.{end}") for end in ("part", "version"))
        self._complete(url, draft, stamp, absent)
        try:
            check(draft)
        except FAULTS as error:
            draft.unlink()
            stamp.unlink(missing_ok=True)
            raise InputError(f"{url} sent a damaged or foreign file: {error}") from None
        draft.replace(path)
        stamp.unlink(missing_ok=True)
        return path

    def _complete(self, url: str, draft: Path, stamp: Path, absent: Collection[int]) -> None:
        """Resumes a reply that is cut. urllib3 retries only until a reply begins."""
        furthest = stalls = 0
        while True:
            try:
                return self._transfer(url, draft, stamp, absent)
            except requests.RequestException as error:
                raise InputError(f"{url} cannot be reached: {error}") from None
            except urllib3.exceptions.HTTPError:
                size = draft.stat().st_size
                furthest, stalls = max(furthest, size), 0 if size > furthest else stalls + 1
                if stalls > self._retries:
                    raise InputError(f"{url} keeps breaking off after {size:,} bytes") from None

    def _transfer(self, url: str, draft: Path, stamp: Path, absent: Collection[int]) -> None:
        # With If-Range, a file that has changed since the draft was begun is sent whole.
        version = stamp.read_text() if stamp.exists() and draft.exists() else ""
        start = draft.stat().st_size if version else 0
        headers = {"Range": f"bytes={start}-", "If-Range": version} if start else {}
        with self._session.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply:
            if start and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # the draft lacked only its check
            if not reply.ok:
                fault = Absent if reply.status_code in absent else InputError
                raise fault(f"{url} answered {reply.status_code} {reply.reason}")
            if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
                start = 0
                draft.write_bytes(b"")  # before the stamp, which must never vouch for old bytes
                stamp.write_text(reply.headers.get("ETag", reply.headers.get("Last-Modified", "")))
            left = reply.raw.length_remaining
            with (
                draft.open("ab") as file,
                tqdm(
                    desc=draft.stem[1:],
                    initial=start,
                    total=left and start + left,
                    unit="B",
                    unit_scale=True,
                    delay=1,
                    leave=False,
                    disable=None,
                ) as progress,
            ):
                for chunk in reply.raw.stream(CHUNK_BYTES, decode_content=False):
                    progress.update(file.write(chunk))
