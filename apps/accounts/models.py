from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse


class Role(models.TextChoices):
    """In rising order. Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    PLANNER = "planner"
    PHYSICIST = "physicist"
    ADMINISTRATOR = "administrator"


class User(AbstractUser):
    role = models.CharField(
        max_length=20,
        choices=Role,
        default=Role.VIEWER,
        help_text="Viewers read. Planners also upload and run checks. Physicists also manage "
        "machines, baselines, tolerances and models. Administrators also manage users.",
    )

    class Meta:
        ordering = ["username"]

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    def get_absolute_url(self) -> str:
        return reverse("accounts:user-edit", args=[self.pk])

    def has_role(self, role: Role) -> bool:
        return self.is_active and Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_planner(self) -> bool:
        return self.has_role(Role.PLANNER)

    @property
    def is_physicist(self) -> bool:
        return self.has_role(Role.PHYSICIST)

    @property
    def is_administrator(self) -> bool:
        return self.has_role(Role.ADMINISTRATOR)
