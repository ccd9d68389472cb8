"""A copy on Kafka of every change made to Redis, from which a lost Redis is rebuilt.

`ChangeLog` commits a change and queues it in one step. `Journal` publishes the queue, and notices
when the topic holds changes that Redis does not. Whoever is about to act outside Triage, or to
commit a Kafka offset, first waits for the journal. The entries are Redis commands, so nothing here
knows what a ticket holds.
"""
