from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property

from apps.beamdata import forms
from apps.beamdata.models import Baseline, ScanResult, ScanSet
from apps.beamdata.services.baselines import baseline_approve, baseline_withdraw
from apps.beamdata.views.base import OfScanSet
from apps.beamdata.wording import counted
from apps.common.views import ServiceFormView
from rtqa.analysis.verdicts import Verdict


class ApproveView(OfScanSet, ServiceFormView):
    title = "Approve as baseline"
    lead = "Later scans are compared with these. Each replaces any earlier baseline of its set-up."
    form_class = forms.ApprovalForm
    template_name = "beamdata/approve.html"

    @cached_property
    def results(self) -> QuerySet[ScanResult]:
        latest = ScanResult.objects.filter(set_check=self.scan_set.latest_check_id)
        return latest.select_related("scan__file")

    def get_form_kwargs(self) -> dict[str, Any]:
        passed = [each.pk for each in self.results if each.verdict == Verdict.PASS]
        return super().get_form_kwargs() | {"results": self.results, "initial": {"results": passed}}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        context = super().get_context_data(**context)
        chosen = set(map(str, context["form"]["results"].value()))
        setups = [each.setup_key for each in self.results]
        return context | {
            "rows": [(each, str(each.pk) in chosen) for each in self.results],
            "has_repeated_setups": len(set(setups)) < len(setups),
        }

    def submit(self, form: forms.ApprovalForm) -> ScanSet:
        scans = [each.scan_id for each in form.cleaned_data["results"]]
        reason = form.cleaned_data["reason"]
        baseline_approve(user=self.user, scan_set=self.scan_set, scans=scans, reason=reason)
        messages.success(self.request, f"{counted(len(scans), 'scan')} approved as baseline.")
        return self.scan_set


class WithdrawView(ServiceFormView):
    title = submit_label = "Withdraw the approval"
    lead = "It stays in the history. Any earlier baseline of the same set-ups counts again."
    form_class = forms.WithdrawalForm

    @cached_property
    def baseline(self) -> Baseline:
        return get_object_or_404(Baseline, pk=self.kwargs["pk"])

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(parent=self.baseline.scan_set, **context)

    def submit(self, form: forms.WithdrawalForm) -> ScanSet:
        baseline_withdraw(user=self.user, baseline=self.baseline, **form.cleaned_data)
        return self.baseline.scan_set
