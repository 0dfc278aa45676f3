"""Rows that are written once."""

from typing import Any, ClassVar, NoReturn, Self, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)


class ImmutableError(TypeError):
    def __init__(self, model: type[models.Model]) -> None:
        super().__init__(f"A stored {model._meta.verbose_name} never changes.")


class ImmutableQuerySet(models.QuerySet[Row]):
    def update(self, **changes: Any) -> NoReturn:
        raise ImmutableError(self.model)

    def delete(self) -> NoReturn:
        raise ImmutableError(self.model)

    def purge(self) -> None:
        """Delete deliberately, as when the demo is removed."""
        super().delete()


class ImmutableManager(models.Manager[Row]):
    def get_queryset(self) -> ImmutableQuerySet[Row]:
        return ImmutableQuerySet(self.model, using=self._db)

    def filter(self, *conditions: Any, **lookups: Any) -> ImmutableQuerySet[Row]:
        """Declared so that type checkers know of `purge`."""
        return self.get_queryset().filter(*conditions, **lookups)


class Immutable(models.Model):
    objects: ClassVar[ImmutableManager[Self]] = ImmutableManager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise ImmutableError(type(self))
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImmutableError(type(self))
