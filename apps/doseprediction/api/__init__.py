from rest_framework.routers import SimpleRouter

from apps.doseprediction.api import plans, predictions

router = SimpleRouter()
router.register("dose-predictions", predictions.DosePredictionViewSet, basename="dose-prediction")
router.register("predicted-plans", plans.PredictedPlanViewSet, basename="predicted-plan")
