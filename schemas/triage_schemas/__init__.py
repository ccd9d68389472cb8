"""What travels on Triage's topics. A producer or consumer needs only this package."""
