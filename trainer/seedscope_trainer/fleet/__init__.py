"""The instruments that a workstation is paired with, and what it keeps of them."""
