"""Topic names, before any prefix, and the record headers that Triage reads."""

INBOUND = "tickets.inbound"
INBOUND_SLOW = "tickets.inbound-slow"
EXTRACTED = "tickets.extracted"
EXTRACTED_SLOW = "tickets.extracted-slow"
CLASSIFIED = "tickets.classified"
LOOKUPS = "tickets.lookups"
LOOKUPS_URGENT = "tickets.lookups-urgent"
EVIDENCE = "tickets.evidence"
ROUTED = "tickets.routed"
WRITTEN = "tickets.written"

DRAFTS = "tickets.drafts"
HUMAN_QUEUE = "tickets.human-queue"
NO_REPLY = "tickets.no-reply"
DECISIONS = (DRAFTS, HUMAN_QUEUE, NO_REPLY)

DEAD_LETTER = "tickets.dead-letter"
OUTBOX = "tickets.outbox"
DELIVERIES = "tickets.deliveries"
NOTES = "tickets.notes"
AGENT_REPLIES = "tickets.agent-replies"
PRODUCT_SIGNALS = "tickets.product-signals"
ACCOUNT_HEALTH = "tickets.account-health"

GAPS = "tickets.gaps"
DESK_JOURNAL = "tickets.desk-journal"
GATEWAY_JOURNAL = "tickets.gateway-journal"

CONTENT_TYPE_HEADER = "content-type"
RAW_MAIL = "message/rfc822"
REQUEST_ID_HEADER = "request-id"
RECEIVED_AT_HEADER = "received-at"
# This header is `pass` if the gateway verified an email's DKIM signature.
SENDER_AUTH_HEADER = "sender-auth"
BLOB_HEADER = "blob"  # The record's value is in the blob store, under this reference.
BLOB_UNTIL_HEADER = "blob-until"  # That blob is kept through this day, if one is given.
