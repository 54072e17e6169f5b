def exponents(a):
    _, exponent = np.frexp(abs(a).max(axis=1))
    return exponent - 15
