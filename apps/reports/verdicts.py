"""How a verdict is shown: always a word and a shape, never a colour alone."""

from rtqa.analysis.verdicts import Verdict

WORDS = {
    Verdict.PASS: "Pass",
    Verdict.WARN: "Warning",
    Verdict.FAIL: "Fail",
    Verdict.NOT_CHECKED: "Not checked",
}
VERDICT_CHOICES = [(verdict.value, word) for verdict, word in WORDS.items()]
