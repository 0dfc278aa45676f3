from rest_framework.routers import SimpleRouter

from apps.beamdata.api import baselines, scans, sets, tolerances, trends

router = SimpleRouter()
router.register("scan-sets", sets.ScanSetViewSet, basename="scan-set")
router.register("scan-files", scans.OriginalFileViewSet, basename="scan-file")
router.register("scans", scans.ScanViewSet, basename="scan")
router.register("baselines", baselines.BaselineViewSet, basename="baseline")
router.register("scan-tolerances", tolerances.ToleranceSetViewSet, basename="scan-tolerance")
router.register("scan-trends", trends.TrendViewSet, basename="scan-trend")
