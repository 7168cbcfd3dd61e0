class Calibration:
    pass


def calibrate(p, n):
    return p, None
