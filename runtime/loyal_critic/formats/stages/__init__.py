"""The stages that formats are put together from."""
