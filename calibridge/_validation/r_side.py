"""Where R's answers come from: a session, whose answers may be kept, or a record of one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from calibridge._validation.outcome import Outcome
from calibridge._validation.session import RSession, WorkerLostError, r_failure

Reply = dict[str, Any]
#: The key of the names that an expression uses.
NAMES_USED = "names used"
_NEVER = "The record has no answer to this. Record again, with R."
_OTHER_DATA = "The record's answers are for other data. Give the same data, or record again."


@dataclass
class RSide:
    #: Of R, and of the packages that it has used.
    versions: dict[str, str]
    installed: list[str]
    #: The arguments of each function that the sources define.
    functions: dict[str, list[str]]
    is_bundled: bool
    #: None in a replay.
    session: RSession | None = None
    #: Replies, by what was asked and the key of its inputs. None if they are not being kept.
    replies: dict[str, dict[str, Reply]] | None = None
    #: Why none of them holds for this run.
    objection: str = ""
    #: In a replay: the version of the record's format, and the files that R had read by itself.
    format_version: int | None = None
    files: list[Path] = field(default_factory=list)

    @classmethod
    def live(cls, session: RSession, *, keeps: bool = False) -> "RSide":
        replies: Any = {} if keeps else None
        return cls(
            session.versions,
            session.installed,
            session.functions,
            session.is_bundled,
            session,
            replies,
        )

    @property
    def is_recording(self) -> bool:
        return self.session is not None and self.replies is not None

    def files_read(self) -> list[Path]:
        return self.session.files_read() if self.session else self.files

    @property
    def recorded_pairs(self) -> list[str]:
        return [code for code, said in (self.replies or {}).items() if NAMES_USED in said]

    def ask(self, topic: str, key: str, *request: Any, is_timed: bool = True) -> Reply:
        """A session's reply to `request`, which a record knows by `topic` and `key`."""
        if self.session is None:
            assert self.replies is not None
            reason = self.objection or (_OTHER_DATA if topic in self.replies else _NEVER)
            reply = None if self.objection else self.replies.get(topic, {}).get(key)
            return reply or {"status": "not_recorded", "error": [reason]}
        try:
            reply = self.session.ask(*request, is_timed=is_timed)
        except WorkerLostError as error:
            reply = {"status": error.status, "error": [str(error)]}
        if key and self.replies is not None:
            self.replies.setdefault(topic, {})[key] = reply
        return reply


def without_answer(reply: Reply) -> Outcome | None:
    """Why R gave none, if it gave none."""
    failure = r_failure(reply)
    return Outcome(reply.get("status", "r_error"), failure) if failure else None
