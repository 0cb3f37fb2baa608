"""The Python interface: each verb joins readers to an analysis and returns a `Result`."""
