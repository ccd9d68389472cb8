"""What the desk publishes for other systems."""

from triage_schemas.base import Model


class ProductSignal(Model):
    """The value on `tickets.product-signals`."""


class AccountHealth(Model):
    """The value on `tickets.account-health`."""
