package libm

// A constant named High is exactly a float64, so the rest of the true value
// can be carried in a second one.
const (
	ln2         = 0.69314718055994530941723212145817656807550013436026
	ln2High     = 0x1.62e42fefa39efp-1
	log10E      = 0.43429448190325182765112891891660508229439700580367
	log10EHigh  = 0x1.bcb7b1526e50ep-2
	sqrtOneHalf = 0.70710678118654752440
)

// expm1Near0 is Taylor's series, for |x| up to ln2/2.
func expm1Near0(x float64) float64 {
	return fma(x*x, horner(x, 1./2, 1./6, 1./24, 1./120, 1./720, 1./5040, 1./40320, 1./362880,
		1./3628800, 1./39916800, 1./479001600, 1./6227020800), x)
}

// expParts returns k and f such that exp(x+low) = 2^k * (1+f).
func expParts(x, low float64) (k int64, f float64) {
	n := rint(x * (1 / ln2))
	return int64(n), expm1Near0(fma(-n, ln2High, x) + fma(-n, ln2-ln2High, low))
}

// expOfSum returns exp(x+low), for a low that is tiny beside x.
func expOfSum(x, low float64) float64 {
	switch {
	case isNaN(x):
		return x
	case x > 750:
		return infinity()
	case x < -750:
		return 0
	}
	k, f := expParts(x, low)
	return (1 + f) * twoTo(k>>1) * twoTo(k-k>>1)
}

func exp(x float64) float64 { return expOfSum(x, 0) }

func exp2(x float64) float64 {
	high, low := exactProduct(x, ln2High)
	if x == floor(x) && abs(x) < 2000 {
		return ldexp(1, int64(x))
	}
	return expOfSum(high, fma(x, ln2-ln2High, low))
}

func expm1(x float64) float64 {
	switch {
	case x == 0:
		return x
	case !(abs(x) < 36):
		return exp(x) - 1
	}
	k, f := expParts(x, 0)
	return fma(twoTo(k), f, twoTo(k)-1)
}

// logParts returns log(x) as the sum of two floats. With x = 2^k * m and
// s = (m-1)/(m+1), it is k*ln2 + 2*(s + s^3/3 + s^5/5 + ...).
func logParts(x float64) (high, low float64) {
	switch {
	case x == 0:
		return -infinity(), 0
	case x < 0:
		return nan(), 0
	case !isFinite(x):
		return x, 0
	}
	k, m := float64(exponent(x)), mantissa(x)
	if m < sqrtOneHalf {
		k, m = k-1, 2*m
	}
	f := m - 1
	s := f / (m + 1)
	sLow := fma(-s, f, f-2*s) / (m + 1)
	z := s * s
	tail := 2 * fma(s*z, horner(z, 1./3, 1./5, 1./7, 1./9, 1./11, 1./13, 1./15, 1./17, 1./19, 1./21, 1./23), fma(sLow, z, sLow))

	whole, wholeLow := exactProduct(k, ln2High)
	sum := whole + 2*s
	rest := (whole - sum) + 2*s + fma(k, ln2-ln2High, wholeLow) + tail
	rounded := sum + rest
	return rounded, (sum - rounded) + rest
}

func log(x float64) float64 {
	high, low := logParts(x)
	return high + low
}

func log2(x float64) float64 {
	if mantissa(x) == 0.5 {
		return float64(exponent(x) - 1)
	}
	return log(x) * (1 / ln2)
}

// log10 keeps extra bits so that powers of ten give whole numbers.
func log10(x float64) float64 {
	high, low := logParts(x)
	if !isFinite(high) {
		return high
	}
	return fma(high, log10EHigh, low*log10EHigh+high*(log10E-log10EHigh))
}

func log1p(x float64) float64 {
	sum := 1 + x
	switch {
	case sum == 1:
		return x
	case sum <= 0 || !isFinite(sum):
		return log(sum)
	}
	return log(sum) + (x-(sum-1))/sum
}

func pow(x, y float64) float64 {
	whole := y == floor(y)
	switch {
	case x == 1 || y == 0 || x == -1 && abs(y) > largest:
		return 1
	case x < 0 && isFinite(x) && !whole:
		return nan()
	case y == 0.5 && x > 0:
		return sqrt(x)
	case whole && abs(y) <= 64 && abs(float64(exponent(x))*y) < 900:
		return powBySquaring(x, y)
	}
	high, low := logParts(abs(x))
	product, productLow := exactProduct(high, y)
	result := expOfSum(product, fma(low, y, productLow))
	if isOdd(y) {
		return signOnto(x, result)
	}
	return result
}

// powBySquaring is exact whenever its result can be, which matters to a power
// that becomes an index.
func powBySquaring(x, y float64) float64 {
	result := 1.0
	for n := int64(abs(y)); n != 0; n >>= 1 {
		if n&1 != 0 {
			result *= x
		}
		x *= x
	}
	if y < 0 {
		return 1 / result
	}
	return result
}

func cbrt(x float64) float64 {
	if x == 0 || !isFinite(x) {
		return x
	}
	k := exponent(x) / 3
	scaled := ldexp(abs(x), -3*k)
	root := exp(log(scaled) / 3)
	square, squareLow := exactProduct(root, root)
	root -= fma(squareLow, root, fma(square, root, -scaled)) / (3 * square) // Newton's step
	return signOnto(x, root*twoTo(k))
}

func hypot(x, y float64) float64 {
	x, y = abs(x), abs(y)
	scale := 1.0
	switch {
	case x > largest || y > largest:
		return infinity()
	case x+y > 0x1p500:
		scale = 0x1p-600
	case x+y < 0x1p-500:
		scale = 0x1p600
	}
	x, y = x*scale, y*scale
	return sqrt(fma(x, x, y*y)) / scale
}

// halfExp returns exp(x)/2 even where exp(x) overflows.
func halfExp(x float64) float64 {
	root := exp(x / 2)
	return root / 2 * root
}

func sinh(x float64) float64 {
	if abs(x) > 22 {
		return signOnto(x, halfExp(abs(x)))
	}
	f := expm1(abs(x))
	return signOnto(x, (f+f/(f+1))/2)
}

func cosh(x float64) float64 {
	half := halfExp(abs(x))
	return half + 0.25/half
}

func tanh(x float64) float64 {
	f := expm1(-2 * abs(x))
	return signOnto(x, f/(f+2))
}

func asinh(x float64) float64 {
	if abs(x) > 0x1p28 {
		return signOnto(x, log(abs(x))+ln2)
	}
	return signOnto(x, log1p(abs(x)+x*x/(1+sqrt(fma(x, x, 1)))))
}

func acosh(x float64) float64 {
	switch {
	case x < 1:
		return nan()
	case x > 0x1p28:
		return log(x) + ln2
	}
	return log1p(x - 1 + sqrt((x-1)*(x+1)))
}

func atanh(x float64) float64 {
	return signOnto(x, log1p(2*abs(x)/(1-abs(x)))/2)
}
