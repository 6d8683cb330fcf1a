"""The simulations of Dawson & Gupta (2017)."""
