package pyparse

// A kind is the type of a lexeme.
type kind uint8

const (
	tEOF   kind = iota
	tError      // where the scanner gave up
	tNewline
	tIndent
	tDedent

	tName
	tNumber
	tString
	tFStringStart // the prefix and opening quote of an f-string or t-string
	tFStringText
	tFStringEnd

	tLParen
	tRParen
	tLBracket
	tRBracket
	tLBrace
	tRBrace
	tComma
	tColon
	tSemicolon
	tDot
	tEllipsis
	tArrow
	tAssign
	tWalrus
	tAugAssign // any of +=, -=, ...; the lexeme's op says which
	tBang      // before the conversion in a replacement field
	tTilde
	tPlus
	tMinus
	tStar
	tDoubleStar
	tAt
	tBar
	tBinary     // any other arithmetic operator; the lexeme's op says which
	tComparison // likewise

	tFalse // the first keyword
	tNone
	tTrue
	tAnd
	tAs
	tAssert
	tAsync
	tAwait
	tBreak
	tClass
	tContinue
	tDef
	tDel
	tElif
	tElse
	tExcept
	tFinally
	tFor
	tFrom
	tGlobal
	tIf
	tImport
	tIn
	tIs
	tLambda
	tNonlocal
	tNot
	tOr
	tPass
	tRaise
	tReturn
	tTry
	tWhile
	tWith
	tYield

	kindCount
)

// spelling holds the text of the keywords, and of the punctuation that the parser can expect.
var spelling = [kindCount]string{
	tLParen: "(", tRParen: ")", tRBracket: "]", tRBrace: "}", tComma: ",", tColon: ":", tAssign: "=",

	tFalse: "False", tNone: "None", tTrue: "True", tAnd: "and", tAs: "as", tAssert: "assert",
	tAsync: "async", tAwait: "await", tBreak: "break", tClass: "class", tContinue: "continue",
	tDef: "def", tDel: "del", tElif: "elif", tElse: "else", tExcept: "except", tFinally: "finally",
	tFor: "for", tFrom: "from", tGlobal: "global", tIf: "if", tImport: "import", tIn: "in", tIs: "is",
	tLambda: "lambda", tNonlocal: "nonlocal", tNot: "not", tOr: "or", tPass: "pass", tRaise: "raise",
	tReturn: "return", tTry: "try", tWhile: "while", tWith: "with", tYield: "yield",
}

// String names the kind for an error message.
func (k kind) String() string {
	switch k {
	case tEOF:
		return "the end of the code"
	case tNewline:
		return "the end of the line"
	case tIndent:
		return "an indented block"
	case tDedent:
		return "the end of the block"
	case tName:
		return "a name"
	case tString, tFStringStart:
		return "a string"
	}
	return "`" + spelling[k] + "`"
}

// A lexeme is one token. It holds no pointer, so the collector skips the scanner's output.
type lexeme struct {
	kind  kind
	op    Operator // of an operator or an augmented assignment
	wide  bool     // a name that is not ASCII
	start int32
	end   int32 // for layout tokens, that of the token before, where an enclosing node ends
}

// keywordSlot is a hash that no two keywords share. A word has two bytes or more.
func keywordSlot(word string) uint8 {
	return word[0]*2 + word[1]*17 + word[len(word)-1] + uint8(len(word))
}

var keywords = func() (table [256]kind) {
	for k := tFalse; k < kindCount; k++ {
		table[keywordSlot(spelling[k])] = k
	}
	return table
}()

// wordKind returns the keyword that word spells, or tName.
func wordKind(word string) kind {
	if len(word) >= 2 {
		if k := keywords[keywordSlot(word)]; spelling[k] == word {
			return k
		}
	}
	return tName
}
