"""Deleting from S3. s3fs leaves old versions, and says nothing of keys that the bucket refused."""

import errno
from collections.abc import Iterator
from typing import Any

from .failures import kind_of

#: The most keys that one request may delete.
_BATCH = 1000
#: The codes with which a bucket refuses a key for now.
_BUSY = {"InternalError", "ServiceUnavailable", "SlowDown"}


def delete(fs: Any, path: str) -> None:
    """Delete every version of a key, or of all keys under a `path` that ends in a slash."""
    bucket, _, key = path.partition("/")
    found = _stored(fs, bucket, key)
    for start in range(0, len(found), _BATCH):
        batch = {"Objects": found[start : start + _BATCH], "Quiet": True}
        for fault in fs.call_s3("delete_objects", Bucket=bucket, Delete=batch).get("Errors", []):
            code = errno.EBUSY if fault.get("Code") in _BUSY else errno.EACCES
            raise OSError(code, fault.get("Message") or fault.get("Code"))
    if found and any(one in found for one in _stored(fs, bucket, key)):
        raise OSError(errno.EACCES, "The bucket still lists what it said it had deleted")


def _stored(fs: Any, bucket: str, key: str) -> list[dict[str, str]]:
    try:
        listed = list(_versions(fs, bucket, key))
    except OSError as error:
        if kind_of(error) != "refused":
            raise
        # Some stores have no versions, and some accounts may not list them.
        files: list[str] = fs.find(f"{bucket}/{key}")
        if any(fs.info(file).get("VersionId") not in (None, "null") for file in files):
            message = "The bucket keeps old versions, and the account may not list them"
            raise OSError(errno.EACCES, message) from None
        listed = [{"Key": file.partition("/")[2]} for file in files]
    return [one for one in listed if key.endswith("/") or one["Key"] == key]


def _versions(fs: Any, bucket: str, prefix: str) -> Iterator[dict[str, str]]:
    after: dict[str, str] = {}
    while True:
        page = fs.call_s3("list_object_versions", Bucket=bucket, Prefix=prefix, **after)
        for one in [*page.get("Versions", []), *page.get("DeleteMarkers", [])]:
            yield {"Key": one["Key"], "VersionId": one["VersionId"]}
        if not page.get("IsTruncated"):
            return
        after = {"KeyMarker": page["NextKeyMarker"], "VersionIdMarker": page["NextVersionIdMarker"]}
