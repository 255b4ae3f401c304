"""Where each quantity lies in an array of points, poses or commands."""

X, Y, Z, YAW = range(4)
XY, POSE = slice(X, Y + 1), slice(X, YAW + 1)

THRUST, TAIL, VERTICAL = range(3)
PROPELLERS = [THRUST, VERTICAL]
