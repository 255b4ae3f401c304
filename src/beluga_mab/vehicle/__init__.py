"""The vehicle: dynamics, controllers and safety."""
