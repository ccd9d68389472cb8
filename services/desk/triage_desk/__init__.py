"""Where a person decides: tickets, approvals and the ledger."""
