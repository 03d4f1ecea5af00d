package orderfile

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// This file reads the input that is not valid, but that Lapse 1.0 reads with no option. It must gain no new case.

// impliedEncoding takes a file's first four bytes, and is nil if they show nothing.
func impliedEncoding(start string) encoding.Encoding {
	switch {
	case start == "\x84\x31\x95\x33":
		return simplifiedchinese.GB18030
	case len(start) == 4 && start[1]|start[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(start) == 4 && start[0]|start[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// readsAsChinese reports whether sample is GB18030 made mostly of everyday characters that are not
// part of Latin words. Validity would not do, as most Windows-1252 is valid GB18030.
func readsAsChinese(sample string) bool {
	const lastKoreanRow, enoughToTell = 0xC8, 8 // EUC-KR uses the same bytes, but none after this row.
	everyday, odd, pastKorean, distinct := 0, 0, false, map[string]bool{}
	for i, text := 1, "\n"+sample+"\n\n\n"; i <= len(sample); i++ {
		before, lead, trail, after := text[i-1], text[i], text[i+1], text[i+2]
		isEveryday := trail >= 0xA1 && (lead >= 0xA1 && lead <= 0xA3 || lead >= 0xB0 && lead <= 0xD7) // in GB2312
		switch {
		case lead < utf8.RuneSelf:
			continue
		case isDigit(trail) && after > utf8.RuneSelf && isDigit(text[i+3]): // a four-byte character
			i += 2
		case trail < 0x40: // No second byte is this low.
			return false
		case !isEveryday, before|after < utf8.RuneSelf && (isLetter(before) || isLetter(after)):
			odd++
		default:
			everyday, distinct[text[i:i+2]], pastKorean = everyday+1, true, pastKorean || lead > lastKoreanRow
		}
		i++
	}
	return everyday > 2*odd && (pastKorean || len(distinct) < enoughToTell)
}

func isDigit(b byte) bool  { return b >= '0' && b <= '9' }
func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

// These find a line from another file among GB18030. In a pattern, U+FFFD stands for any byte that is not UTF-8.
var (
	surelyUTF8 = regexp.MustCompile(`[\x{800}-\x{10FFFF}]|[A-Za-z][À-ſ]|[À-ſ][A-Za-z]`)
	loneAccent = regexp.MustCompile(`[A-Za-z]\x{FFFD}[A-Za-z](?:[[:ascii:]]|$)|(?:^|[[:ascii:]])\x{FFFD}[A-Za-z]{2}`)
)

// splitLeniently also takes spaces around a quoted field, and 5" in a bare one. With csv's LazyQuotes, one stray quote would swallow the file.
func (s *splitter) splitLeniently(text string) (fields []string, err error) {
	for more := true; more; {
		var content strings.Builder
		rest, quoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
		for open := quoted; open; {
			part, after, found := strings.Cut(rest, `"`)
			if content.WriteString(part); found {
				if rest, open = strings.CutPrefix(after, `"`); open {
					content.WriteByte('"')
				}
			} else if rest, err = s.nextLine(); errors.Is(err, io.EOF) {
				return fields, errors.New("a quote is never closed")
			} else if rest = "\n" + rest; err != nil {
				return fields, err
			}
		}
		if rest, text, more = strings.Cut(rest, s.separator); quoted && strings.TrimSpace(rest) != "" {
			return fields, errors.New(`text follows a closing quote; inside quotes, write a quote as ""`)
		}
		fields = append(fields, content.String()+rest)
	}
	return fields, nil
}
