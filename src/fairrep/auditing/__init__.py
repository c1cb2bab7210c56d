"""Group metrics, intervals, verdicts, attacks and the certificate."""
