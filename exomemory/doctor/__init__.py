"""What `doctor` looks at. A check yields findings, and changes nothing until a finding's `mend` is called."""
