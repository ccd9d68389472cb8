"""What every service stands on: profile, settings, stage runners, telemetry and storage."""
