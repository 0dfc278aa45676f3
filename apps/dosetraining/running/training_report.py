"""A trained version's results on its held-out patients."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.beamdata.wording import counted
from apps.dosetraining.charts import loss_chart
from apps.dosetraining.models import Study
from apps.dosetraining.running import sections
from apps.dosetraining.running.reading import Material, Sample
from apps.dosetraining.running.sections import MEASURES, Scored, patients_in
from apps.reports.document import Column, Document, Section, Table
from rtqa.networks.dose.case_scores import mean_scores


@dataclass(frozen=True)
class Rival:
    """The version in use, with its scores on those held-out cases that can be compared."""

    name: str
    scored: Sequence[Scored]

    def shared(self, others: Sequence[Scored]) -> list[Scored]:
        labels = {each.sample.label for each in self.scored}
        return [each for each in others if each.sample.label in labels]


def training_document(
    study: Study,
    material: Material,
    learnt: Sequence[Sample],
    scored: Sequence[Scored],
    rival: Rival | None,
) -> Document:
    held, means = patients_in([each.sample for each in scored]), _means(scored)
    summary = f"Trained on {counted(patients_in(learnt), 'patient')}."
    parts, results = sections.held_out_sections(scored) if scored else ([], {})
    if scored:
        summary += (
            f" On {counted(held, 'other')}, the dose RMSE is {means['rmse_pct']:.2f}% of the "
            f"prescription, and DVH figures are {means['dvh_score_gy']:.2f} Gy out on average."
        )
        summary += _against(rival, scored) if rival and rival.scored else ""
        parts.insert(0, _scores(study, scored, rival))
    return Document(
        title=f"Evaluation of {study.version}",
        verdict=None,
        summary=summary,
        notices=[*filter(None, [sections.few_held_out(held)]), *sections.notices(study, material)],
        facts=sections.facts(study, material),
        sections=[
            *parts,
            Section(title="Loss", charts=[loss_chart(study)]),
            *sections.left_out_section(material),
        ],
        results={"scores": means, "trained": [each.label for each in learnt], **results},
    )


def _means(scored: Sequence[Scored]) -> dict[str, float]:
    found = mean_scores([each.found for each in scored])
    return {name: found[name] for name in MEASURES if name in found}


def _against(rival: Rival, scored: Sequence[Scored]) -> str:
    new, old = (_means(each)["rmse_pct"] for each in (rival.shared(scored), rival.scored))
    return (
        f" On {counted(len(rival.scored), 'case')} new to both, its RMSE is "
        f"{'lower' if new < old else 'no lower'} than that of {rival.name}, the version in use: "
        f"{new:.2f}% against {old:.2f}%."
    )


def _scores(study: Study, scored: Sequence[Scored], rival: Rival | None) -> Section:
    groups, text = [(str(study.version), scored)], [sections.MEANINGS]
    if rival and rival.scored:
        if len(rival.scored) < len(scored):
            groups.append((f"{study.version}, on cases new to both", rival.shared(scored)))
        groups.append((f"{rival.name}, in use", rival.scored))
    elif rival:
        text.append(
            f"{rival.name}, the version in use, is not compared: it has other roles or voxels, or "
            "may have learnt from these patients."
        )
    names = list(_means(scored))
    table = Table(
        columns=["Model", "Cases", *(Column(MEASURES[name], 2) for name in names)],
        rows=[[label, len(some), *map(_means(some).get, names)] for label, some in groups],
    )
    return Section(title="Held-out scores", text=text, tables=[table])
