"""What a report holds, says and draws."""
