package libm

const (
	sqrtPi    = 1.77245385090551602729816748334114518
	sqrtTwoPi = 2.50662827463100050241576528481104525
	lnTwoPi   = 1.83787706640934548356065947281123527

	stirlingFrom = 12 // where Stirling's series is accurate enough
)

// gaussian returns exp(-x*x) without the error of rounding the square.
func gaussian(x float64) float64 { return expOfSum(exactProduct(-x, x)) }

// erfBySeries needs |x| <= 1.
func erfBySeries(x float64) float64 {
	sum := 1.0
	for k := 41.0; k > 1; k -= 2 {
		sum = fma(2*x*x/k, sum, 1)
	}
	return x * (2 / sqrtPi * sum * gaussian(x))
}

// erfcByFraction is Laplace's continued fraction. It needs x >= 1.
func erfcByFraction(x float64) float64 {
	fraction := x
	for k := floor(220/(x*x)) + 16; k > 0; k-- {
		fraction = x + k/2/fraction
	}
	return gaussian(x) / (sqrtPi * fraction)
}

func erf(x float64) float64 {
	if abs(x) > 1 {
		return signOnto(x, 1-erfcByFraction(abs(x)))
	}
	return erfBySeries(x)
}

func erfc(x float64) float64 {
	if x > 1 {
		return erfcByFraction(x)
	}
	return 1 - erf(x)
}

// stirlingTail is what lgamma(x) exceeds Stirling's formula by.
func stirlingTail(x float64) float64 {
	return horner(1/(x*x), 1./12, -1./360, 1./1260, -1./1680, 1./1188, -691./360360, 1./156) / x
}

// gammaFactors returns two factors of gamma(x), for positive x. Each stays
// finite a little beyond the point where their product overflows.
func gammaFactors(x float64) (first, second float64) {
	product := 1.0
	for ; x < stirlingFrom; x++ {
		product *= x
	}
	root := pow(x, x/2-0.25)
	return root, root * exp(-x) * exp(stirlingTail(x)) * sqrtTwoPi / product
}

func gamma(x float64) float64 {
	whole := x == floor(x)
	switch {
	case abs(x) < 0x1p-60:
		return 1 / x
	case x > 200:
		return infinity()
	case whole && x < 0:
		return nan()
	case x < -200:
		return signOnto(sinPi(x), 0)
	case whole:
		factorial := 1.0
		for k := 2.0; k < x; k++ {
			factorial *= k
		}
		return factorial
	}
	first, second := gammaFactors(abs(x))
	if x < 0 {
		return -pi / (x * sinPi(x)) / first / second
	}
	return first * second
}

func lgamma(x float64) float64 {
	size := abs(x)
	switch {
	case x <= 0 && x == floor(x) || size > largest:
		return infinity()
	case size < 0x1p-60:
		return -log(size)
	case size < stirlingFrom:
		return log(abs(gamma(x)))
	}
	result := (size-0.5)*(log(size)-1) + (lnTwoPi-1)/2 + stirlingTail(size)
	if x < 0 {
		return log(pi/abs(x*sinPi(x))) - result
	}
	return result
}
