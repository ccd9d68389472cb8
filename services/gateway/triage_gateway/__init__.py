"""Takes mail in by SMTP, IMAP and HTTP, and sends approved replies."""
