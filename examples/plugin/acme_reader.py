"""A reader for the log of an in-house harness."""

from collections.abc import Iterator

from thoughtdag import Generation, Log


def read(log: Log) -> Iterator[Generation]:
    if not log.has("asked", "said"):
        return
    log.took(reply="said", problem="asked", gold="key")
    for row in log.rows():
        fields = row.fields
        yield Generation(fields["said"], fields["asked"], gold=fields.get("key"), row=fields, line=row.line)
