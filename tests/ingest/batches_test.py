"""An import whose files are parsed on the other core gives what one process would."""

import pytest

from sessrec.agents.base import Source
from sessrec.agents.formats import FORMATS
from sessrec.record.intake.batches import ParsedAhead, batches_of
from sessrec.record.intake.cleaning import Cleaner
from sessrec.record.intake.parsing import Pass, TranscriptFile
from tests.support.transcripts import Transcript


@pytest.fixture
def files(machine):
    """Large enough together to be worth a process, and of several batches each."""
    repo = machine.repo("shop")
    [claude] = [each for each in FORMATS if each.agent == "claude"]
    found = []
    for number in range(3):
        transcript = Transcript(repo)
        for _ in range(8):
            transcript.prompt(f"Session {number}").say("word " * 20_000)
        found.append(TranscriptFile(claude, Source(transcript.save(machine))))
    return found


def facts_of(batches):
    return [fact for batch in batches for fact in batch.facts]


def test_a_file_that_is_passed_over_or_left_halfway_does_not_spill_into_the_next(files):
    ahead = ParsedAhead(files, str)
    next(ahead.take(files[0]))
    assert facts_of(ahead.take(files[2])) == facts_of(batches_of(Pass(files[2]), Cleaner(str)))
    assert not ahead.has(files[1])
    ahead.close()


def test_a_file_that_has_gone_fails_alone(files):
    ahead = ParsedAhead(files, str)
    files[0].path.unlink()
    with pytest.raises(FileNotFoundError):
        facts_of(ahead.take(files[0]))
    assert facts_of(ahead.take(files[1]))[0].text == "Session 1"
    ahead.close()
    assert not ahead.has(files[2])
