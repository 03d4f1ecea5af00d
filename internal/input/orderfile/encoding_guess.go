package orderfile

import (
	"unicode/utf8"
)

// guessEncoding tells UTF-8 from GB18030, and gives up on all else. x/text only
// decodes, and a detector that names the likeliest encoding would now and then
// change an id. Validity is not enough either: most Windows-1252 is valid
// GB18030, and a little Chinese can be valid UTF-8.
func guessEncoding(sample []byte) string {
	switch valid, chinese := utf8.Valid(sample), readsAsChinese(sample); {
	case valid && !chinese, surelyUTF8(sample):
		return "utf-8"
	case !valid && chinese:
		return "gb18030"
	default:
		return unknownEncoding
	}
}

// readsAsChinese reports whether sample is GB18030 made mostly of everyday
// characters that are not part of Latin words.
func readsAsChinese(sample []byte) bool {
	const (
		// Korean's EUC-KR uses the same bytes, but none after this row.
		lastKoreanRow = 0xC8
		enoughToTell  = 8
	)
	at := padded(sample).at
	everyday, odd, pastKorean := 0, 0, false
	distinct := map[[2]byte]bool{}
	for i := 0; i < len(sample); i++ {
		lead, trail := sample[i], at(i+1)
		switch {
		case lead < utf8.RuneSelf:
			continue
		case isDigit(trail) && at(i+2) > utf8.RuneSelf && isDigit(at(i+3)): // a four-byte character
			i += 3
			continue
		case trail < 0x40: // no second byte is this low
			return false
		case !isEveryday(lead, trail), touchesLatin(at(i-1), at(i+2)):
			odd++
		default:
			everyday++
			distinct[[2]byte{lead, trail}] = true
			pastKorean = pastKorean || lead > lastKoreanRow
		}
		i++
	}
	return everyday > 2*odd && (pastKorean || len(distinct) < enoughToTell)
}

// isEveryday is true of GB2312's punctuation and full-width forms, and its first level of characters.
func isEveryday(lead, trail byte) bool {
	return trail >= 0xA1 && (lead >= 0xA1 && lead <= 0xA3 || lead >= 0xB0 && lead <= 0xD7)
}

// touchesLatin is true of a character that stands alone, next to a Latin letter.
func touchesLatin(before, after byte) bool {
	return isLetter(before) && after < utf8.RuneSelf || isLetter(after) && before < utf8.RuneSelf
}

// surelyUTF8 looks for what other encodings hardly ever form by chance: a
// character of three or four bytes, or an accented letter inside a word.
func surelyUTF8(text padded) bool {
	if !utf8.Valid(text) {
		return false
	}
	for i, b := range text {
		if b >= 0xE0 || b >= 0xC3 && b <= 0xC5 && (isLetter(text.at(i-1)) || isLetter(text.at(i+2))) {
			return true
		}
	}
	return false
}

// hasLoneAccent looks for one high byte inside a Latin word, as Windows-1252 writes Müller.
func hasLoneAccent(text padded) bool {
	for i, b := range text {
		before, next, after := text.at(i-1), text.at(i+1), text.at(i+2)
		if b >= utf8.RuneSelf && isLetter(next) && before|after < utf8.RuneSelf && (isLetter(before) || isLetter(after)) {
			return true
		}
	}
	return false
}

// padded is bytes that read as zero beyond either end.
type padded []byte

func (p padded) at(i int) byte {
	if i < 0 || i >= len(p) {
		return 0
	}
	return p[i]
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }
