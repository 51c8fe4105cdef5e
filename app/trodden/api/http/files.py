"""Files in and out: a request's file as the raw body or a multipart field, and downloads."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from trodden.api.http.overload import ConcurrencyLimit
from trodden.domain.errors import InvalidInput
from trodden.formats.limits import MAX_XML_BYTES

# A larger body waits on disk.
IN_MEMORY_BYTES = 4 << 20

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
# The `openapi_extra` of a route that takes a file.
TAKES_FILE: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _BINARY},
            "multipart/form-data": {"schema": _FORM},
        },
    }
}


def file_of_at_most(max_bytes: int) -> Callable[[Request], AsyncIterator[IO[bytes]]]:
    """A dependency: the request's file, seekable and in flat memory, once it may run."""

    async def receive(request: Request) -> AsyncIterator[IO[bytes]]:
        request.state.max_body_bytes = max_bytes
        concurrency: ConcurrencyLimit = request.app.state.concurrency
        with concurrency.admitted(request.state.scope):
            # A slow sender holds no slot.
            async with _received(request) as file, concurrency.running():
                yield file

    return receive


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[IO[bytes]]:
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with request.form(max_files=1) as form:
            if not isinstance(field := form.get("file"), UploadFile):
                raise InvalidInput("The form needs a file in the field `file`.", "no_file")
            yield field.file
        return
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        yield file


TrackFile = Annotated[IO[bytes], Depends(file_of_at_most(MAX_XML_BYTES))]


def gives(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers with a download."""
    # A generated client parses an answer as the first type that it knows, so that must be bytes.
    listed = ("application/octet-stream", *media_types)
    content = {each: {} if each.endswith("json") else {"schema": _BINARY} for each in listed}
    return {200: {"content": content}}


def download(content: bytes | Iterator[bytes], file_name: str, media_type: str) -> Response:
    """`file_name` must hold none of a user's text."""
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    if isinstance(content, bytes):
        return Response(content, media_type=media_type, headers=headers)
    return StreamingResponse(content, media_type=media_type, headers=headers)
