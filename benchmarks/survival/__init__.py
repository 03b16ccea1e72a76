"""The error rates of the audits on simulated times to an event."""
