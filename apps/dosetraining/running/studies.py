"""The job of a study: read the cohort, train, score, and store the version and the report."""

import errno
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from django.db.models import QuerySet

from apps.beamdata.wording import counted
from apps.dosetraining import storage
from apps.dosetraining.effort import (
    EVALUATIONS,
    MOST_TRAINING_SCORED,
    MOST_WATCHED,
    PAPER_SIZES,
    steps_between_reports,
)
from apps.dosetraining.models import Cohort, PaperSize, Participant, Study, StudyKind
from apps.dosetraining.running.generating import planned_so_far
from apps.dosetraining.running.reading import Material, Sample, read_cases
from apps.dosetraining.running.sections import Scored, trained_on
from apps.dosetraining.running.training_report import Rival, training_document
from apps.dosetraining.running.validation_report import validation_document
from apps.dosetraining.running.watching import READING_SHARE, Watch
from apps.dosetraining.selectors import trained_people
from apps.dosetraining.services.studies import splits_of
from apps.jobs.runner import Run
from apps.patients.models import Case
from apps.patients.outline import digest
from apps.patients.services.locking import lock_cases
from apps.registry.services import (
    active_version_or_none,
    model_folder,
    starters_register,
    version_register,
)
from apps.reports.document import Document
from apps.reports.services import report_create
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import PlannedPatient
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.case_scores import case_scores
from rtqa.networks.dose.fitting import PAPER_SCHEDULE, Training, default_schedule, with_accuracy
from rtqa.networks.dose.model import DoseModel
from rtqa.networks.dose.paper import PaperSizes
from rtqa.networks.dose.scope import TASK_PREFIX, Scope
from rtqa.networks.dose.splits import Split
from rtqa.networks.dose.stored import Lazy, read_patient
from rtqa.networks.dose.validation import AnySizes, lessons_of, train_either, validate
from rtqa.networks.weights import choose_device

_CHANGED = "A case was deleted, removed or changed meanwhile. Retry, to start again without it."


def run_study(run: Run, study_id: int) -> None:
    study = Study.objects.filter(pk=study_id).first()
    if not (study and (cohort := study.cohort)):
        raise InputError("The cohort has been deleted.")
    try:
        if cohort.generated:
            material = planned_so_far(cohort)
        else:
            material = read_cases(cohort, lambda at, step: run.progress(READING_SHARE * at, step))
        used, left = counted(len(material.samples), "case"), len(material.left_out)
        run.log(f"Using {used}." + f" The cohort's page says why {left} cannot be." * (left > 0))
        splits = splits_of(study, [each.patient for each in material.samples])
        work = _Work(Watch(run, study, trainings=len(splits)), study, cohort, material)
        if study.kind == StudyKind.TRAINING:
            work.train(*splits)
        else:
            work.validate(splits)
    except FileNotFoundError as error:
        raise InputError(_CHANGED) from error
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise InputError("The disk of rtqa's files is full. Make room, and retry.") from error


@dataclass(frozen=True)
class _Work:
    watch: Watch
    study: Study
    cohort: Cohort
    material: Material

    def train(self, split: Split) -> None:
        run, samples = self.watch.run, self.material.samples
        learnt, held = ([samples[place] for place in side] for side in (split.training, split.test))
        folder, sizes = self._folder(), self._sizes()
        training = replace(
            self._training(),
            trained_on=trained_on(self.cohort, self.material.beams, learnt, held),
            held_out=self._patients(held[:MOST_WATCHED]),
            checkpoint=folder / "checkpoint.safetensors",
        )
        if training.checkpoint and training.checkpoint.exists():
            run.log("Going on from the last checkpoint.")
        run.progress(READING_SHARE, "Preparing the patients")
        lessons = lessons_of(self._patients(learnt), training.treatment, sizes, folder)
        on_gpu = training.device.type == "cuda"
        run.progress(READING_SHARE, f"Training on the {'GPU' if on_gpu else 'CPU'}")
        model = train_either(lessons, training, sizes)
        run.progress(0.98, "Scoring the held-out patients")
        scored, rival = self._scored(model, held), self._rival(held)
        model = with_accuracy(model, [each.found for each in scored], [s.patient for s in held])
        with run.finishing():
            self._require_cases()
            version = self.study.version = version_register(folder=model.to_folder(), user=run.user)
            Participant.objects.bulk_create(
                Participant(version=version, patient_id=patient_id, held_out=side is held)
                for side in (learnt, held)
                for patient_id in self._cases(side).values_list("patient", flat=True).distinct()
            )
            self._report(training_document(self.study, self.material, learnt, scored, rival))

    def validate(self, splits: Sequence[Split]) -> None:
        self.watch.run.progress(READING_SHARE, "Preparing the patients")
        folds = []
        for fold in validate(
            self._patients(self.material.samples),
            splits,
            self._training(),
            self._sizes(),
            folder=self._folder(),
            most_training_scored=MOST_TRAINING_SCORED,
        ):
            folds.append(fold)
            self.watch.finished = len(folds)
        document = validation_document(self.study, self.material, folds)
        with self.watch.run.finishing():
            self._require_cases()
            self._report(document)

    def _training(self) -> Training:
        study, every = self.study, steps_between_reports(self.study)
        schedule = replace(
            PAPER_SCHEDULE if study.is_paper else default_schedule(study.steps),
            steps=study.steps,
            seed=study.seed,
            report_every=every,
            evaluate_every=-(-study.steps // (every * EVALUATIONS)),
        )
        return Training(
            site=self.cohort.site,
            trained_on="",
            treatment=self.material.treatment,
            schedule=schedule,
            device=choose_device("auto"),
            progress=self.watch,
            synthetic=self.cohort.synthetic,
            planned_with=self.material.planned_with,
        )

    def _sizes(self) -> AnySizes:
        paper = PAPER_SIZES[PaperSize(self.study.paper_size)]
        default = Sizes.suiting(self.material.treatment)
        return PaperSizes(**paper) if self.study.is_paper else default

    def _folder(self) -> Path:
        """Another one if the cohort has changed, so that no training resumes on other data."""
        samples = [(each.path.parts[-2:], each.patient) for each in self.material.samples]
        data = digest([self.material.treatment, *samples])
        folder = storage.study_folder(self.cohort, self.study.pk) / data[:20]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _patients(self, samples: Sequence[Sample]) -> Sequence[PlannedPatient]:
        def read(sample: Sample) -> PlannedPatient:
            self.watch.still_wanted()
            return read_patient(sample.path)

        return Lazy(samples, read)

    def _scored(self, model: DoseModel, samples: Sequence[Sample]) -> list[Scored]:
        normalised = bool(Scope.of(model.card).planned_with)
        return [
            Scored(sample, case_scores(model.network, patient, normalised=normalised))
            for sample, patient in zip(samples, self._patients(samples), strict=True)
        ]

    def _rival(self, held: Sequence[Sample]) -> Rival | None:
        """The version in use, on the held-out patients whom it has not seen either."""
        starters_register()
        if not (version := active_version_or_none(TASK_PREFIX + self.cohort.site)):
            return None
        try:
            model = DoseModel.from_folder(model_folder(version), choose_device("auto"))
        except InputError:
            return Rival(str(version), [])
        theirs, ours = (
            (set(each.targets), set(each.organs), each.priorities, each.voxel_zyx_mm)
            for each in (model.treatment, self.material.treatment)
        )
        seen = trained_people(version)
        unseen = [each for each in held if each.patient not in seen]
        seen_seeds = self.cohort.generated and version.dose_studies.exists()
        comparable = theirs == ours and not seen_seeds
        return Rival(str(version), self._scored(model, unseen if comparable else []))

    def _cases(self, samples: Sequence[Sample]) -> QuerySet[Case]:
        return Case.objects.filter(pk__in=[each.case.pk for each in samples if each.case])

    def _require_cases(self) -> None:
        """Nothing is stored that has learnt from a case since deleted."""
        lock_cases()
        samples = self.material.samples
        if self._cases(samples).count() < sum(each.case is not None for each in samples):
            raise InputError(_CHANGED)

    def _report(self, document: Document) -> None:
        run, study = self.watch.run, self.study
        study.report = report_create(
            user=run.user,
            kind="Model evaluation" if study.version else "Model validation",
            topic=TASK_PREFIX + self.cohort.site,
            document=document,
            model_version=study.version,
        )
        study.save(update_fields=["version", "report"])
        storage.delete_on_commit(storage.study_folder(self.cohort, study.pk))
        ids = {"study": study.pk, "report": study.report.pk, "model": study.version_id}
        run.set_result(url=study.report.get_absolute_url(), **ids)
