from django.apps import AppConfig


class BeamDataConfig(AppConfig):
    name = "apps.beamdata"
    verbose_name = "Beam data"
