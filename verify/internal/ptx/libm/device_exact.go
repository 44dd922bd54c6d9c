package libm

const (
	largest        = 0x1.fffffffffffffp1023
	smallestNormal = 0x1p-1022
	fractionBits   = 52
	exponentBias   = 1023
)

func infinity() float64 { return fromBits(0x7ff << fractionBits) }
func nan() float64      { return fromBits(0xfff << (fractionBits - 1)) }

func isFinite(x float64) bool { return abs(x) <= largest }
func isOdd(x float64) bool    { return x == floor(x) && x-2*floor(x/2) == 1 }

// twoTo needs a normal result.
func twoTo(k int64) float64 { return fromBits(uint64(k+exponentBias) << fractionBits) }

// exactProduct returns x*y as the sum of two floats. The conversion stops Go
// from fusing the product into a caller's sum.
func exactProduct(x, y float64) (high, low float64) {
	product := float64(x * y)
	return product, fma(x, y, -product)
}

func exponent(x float64) int64 {
	if x == 0 || !isFinite(x) {
		return 0
	}
	bias := int64(exponentBias - 1)
	if abs(x) < smallestNormal {
		x, bias = x*0x1p54, bias+54
	}
	return int64(toBits(abs(x))>>fractionBits) - bias
}

func mantissa(x float64) float64 {
	if x == 0 || !isFinite(x) {
		return x
	}
	if abs(x) < smallestNormal {
		x *= 0x1p54
	}
	return signOnto(x, fromBits(toBits(x)&(1<<fractionBits-1)|(exponentBias-1)<<fractionBits))
}

// ldexp scales in two steps, of which only the second can round.
func ldexp(x float64, k int64) float64 {
	k = min(max(k+exponent(x), -1100), 1100)
	return mantissa(x) * twoTo(k>>1) * twoTo(k-k>>1)
}

// fmod is long division in binary, so every step is exact.
func fmod(x, y float64) float64 {
	if y == 0 || isNaN(y) || !isFinite(x) {
		return nan()
	}
	rest, divisor := abs(x), abs(y)
	if quotient := floor(rest / divisor); rest >= divisor && quotient < 0x1p52 {
		// The quotient is right or one too large, and either way the rest is exact.
		rest = fma(-quotient, divisor, rest)
		if rest < 0 {
			rest += divisor
		}
	}
	for rest >= divisor {
		multiple := ldexp(divisor, exponent(rest)-exponent(divisor))
		if multiple > rest {
			multiple /= 2
		}
		rest -= multiple
	}
	return signOnto(x, rest)
}

func remainder(x, y float64) float64 {
	y = abs(y)
	rest := abs(fmod(x, 2*y))
	if 2*rest > y {
		rest -= y
		if 2*rest >= y {
			rest -= y
		}
	}
	return signOnto(x, 1) * rest
}

// floorMod is Python's % on floats.
func floorMod(x, y float64) float64 {
	rest := fmod(x, y)
	if rest < 0 && y > 0 || rest > 0 && y < 0 {
		return rest + y
	}
	return rest
}

// floorDiv is Python's // on floats.
func floorDiv(x, y float64) float64 {
	if y == 0 {
		return x / y
	}
	return floor((x-floorMod(x, y))/y + 0.5)
}

func unsignedPow(base, power uint64) uint64 {
	result := uint64(1)
	for ; power != 0; power >>= 1 {
		if power&1 != 0 {
			result *= base
		}
		base *= base
	}
	return result
}

func signedPow(base, power int64) int64 {
	switch {
	case power < 0 && base == 0:
		return -1 << 63
	case power < 0 && base != 1 && base != -1:
		return 0
	}
	return int64(unsignedPow(uint64(base), uint64(power)))
}
