"""late: reports that came over a year afterwards, as they do when publicity prompts them."""

from vaersmine.review.checks.interface import Check, Evidence, Outcome, judge_without, of_the_reports

LATE_AFTER_DAYS = 365


def _judge(evidence: Evidence) -> Outcome:
    late = evidence.reports @ (evidence.fields["delay_days"] > LATE_AFTER_DAYS).fill_null(False).to_numpy()

    def describe(pair: int, n: int) -> str:
        return (
            f"{of_the_reports(late[pair], n)} came over a year after "
            f"{evidence.words.delay_from or evidence.words.exposure}"
        )

    return judge_without(evidence, late, describe)


CHECK = Check("late", "Did many of the reports come over a year afterwards?", ("delay_days",), _judge)
