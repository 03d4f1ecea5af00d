package orderfile

import (
	"fmt"
	"regexp"
	"strings"
)

// suspicion is a reason why an unread column could make an order close by mistake. The user must map or ignore that column.
type suspicion struct {
	// about and unless match the key of its name. Either may be nil.
	about, unless *regexp.Regexp
	holds         func(c cell, order row) bool
	// advice takes the column's name.
	advice string
}

const (
	logistics = `ship|fulfil|deliver|发货|物流|配送`
	// settings speak of an ending without reporting one, as cancel_url and utm_medium do.
	settings = `url|link|polic|terms|allow|^can(?:cancel|refund)|(?:refund|cancell?|delet)able|auto(?:cancel|close|complete|finish)(?:at|time|after|$)|^utm|` +
		`source|medium|channel|campaign|coupon|voucher|expected|estimated|before|deadline|预计|自动|可退|截止|优惠券`
	timeWords    = `(?:at|on|date|time|stamp|ts|dt|utc|gmt|local|ms)`
	statusAdvice = `read it with the option map, as in "status=%.40[1]s"`
)

var (
	aboutLogistics = regexp.MustCompile(logistics)
	// aboutAnotherThing matches a nested object whose keys are not the order's.
	aboutAnotherThing = regexp.MustCompile(`(?:customer|user|buyer|member|product|variant|card|coupon|address|shop|store)(?:s|es)?$`)
	// endedValue matches the key of a whole value, so free text that has such a word in it does not.
	endedValue = regexp.MustCompile(`^\d*(?:order|trade|pay|payment|status|state|wc|fully|partially|partly|部分|买家|卖家|订单|交易|支付|付款|退款|已)*(?:` +
		`paid(?:infull|online)?|success(?:ful)?|succeeded|captured|settled|paymentaccepted|paymentreceived|wcprocessing|shipped|delivered|fulfilled|` +
		`completed?|finished|done|closed|cancell?ed|expired|refunded|void(?:ed)?|deleted|removed|bezahlt|storniert|payée?|pagado|оплачен|支払い?済み?|入金済み?|결제완료|` +
		`[已分](?:付款?|支付|发货|退款|删除|签收|收货|结算|作废)(?:等待.{4})?|待[发收]货|成功|完成|关闭|取消)$`)

	suspicions = []suspicion{{
		about: regexp.MustCompile(`(?:^|[^n]|[^u]n)pa(?:id|yed)|^(?:is)?unpaid$|^(?:has|is|gmt)pay(?:ment)?$|(?:date|time)(?:of)?pay(?:ment)?(?:utc|gmt)?$|` +
			`pay(?:ment)?(?:(?:at|on|ts|dt|time)(?:utc|gmt|local|ms)?$|date|timestamp|flag|received|success|complete|confirmed)|` +
			`是否(?:支付|付款)|(?:支付|付款|到账)(?:成功|完成)?(?:日期|时间)|已(?:支付|付)|实付|实收`),
		holds:  func(c cell, _ row) bool { return !c.nested || c.isSet() },
		advice: `may show that an order is paid; read it with the option map, as in "paid_at=%.40[1]s"`,
	}, {
		about: regexp.MustCompile(`expir|deadline|timeout|^ttl|due(?:at|date|time|on|by)|^(?:pay|payment)?due$|` +
			`clos(?:e|es|ing)(?:at|on|date|time)|^auto(?:close|cancel)|valid(?:until|till|thru|to$)|^pay(?:by$|before|until)|过期|截止|到期|超时|失效|有效期`),
		unless: regexp.MustCompile(logistics + `|card|coupon|voucher|warranty|优惠券`),
		holds:  func(c cell, r row) bool { return (!c.nested || c.isSet()) && !r.has("expires_at") && !r.has("timeout") },
		advice: `may hold the deadline, without which the default timeout counts; read it with the option map, as in "expires_at=%.40[1]s"`,
	}, {
		about: regexp.MustCompile(`^(?:order|date|gmt|time|utc)*(?:(?:creat(?:e|ed|ion)|placed|added|inserted|submitted|ordered|purchased)` + timeWords + `*|` +
			`(?:order|add|insert|submit|place|purchase|post|c)` + timeWords + `+|date|time|timestamp|dateadd)$|(?:创建|建立|下单|拍下|订单|提交|注文|作成)(?:时间|時間|日)|^bestelldatum$`),
		holds: func(c cell, r row) bool {
			return strings.ContainsAny(c.text, "123456789") && !r.gives("created_at") && !r.gives("expires_at")
		},
		advice: `may hold the time from which the timeout counts; read it with the option map, as in "created_at=%.40[1]s"`,
	}, {
		about: regexp.MustCompile(`^(?:is)?del(?:flag|at|time|mark|yn)?$|delet|removed|trash|archived|^(?:is)?(?:void|done$)|refund|chargeback|cancel|closed|` +
			`complet(?:e|ion)|finish(?:ed|` + timeWords + `)|^gmt(?:close|finish)|successtime|settled|captured|^(?:is|date)?(?:shipped|delivered|fulfilled)|删除|作废|退款|取消|完成|完结|成交时间|^发货时间`),
		unless: regexp.MustCompile(settings + `|incomplete`),
		holds:  func(c cell, _ row) bool { return c.isSet() },
		advice: `may show that an order is refunded, finished or deleted; read it with the option map, as in "closed_at=%.40[1]s"`,
	}, {
		about:  regexp.MustCompile(`stat(?:e|us)(?:id|code)?$`),
		unless: regexp.MustCompile(logistics + `|bill|address`),
		holds:  func(c cell, _ row) bool { return c.isSet() && strings.Trim(c.text, "-0123456789") == "" },
		advice: "may be a code for paid or closed; " + statusAdvice,
	}, {
		about:  regexp.MustCompile(`^(?:is|是否)?(?:valid|active|enabled|有效)$`),
		holds:  func(c cell, _ row) bool { yes, known := readFlag(c.text); return known && !yes && !c.nested },
		advice: "may show that an order is deleted; " + statusAdvice,
	}, {
		unless: regexp.MustCompile(settings),
		holds: func(c cell, _ row) bool {
			return c.text != "" && len(c.text) < 48 && !isDigit(c.text[len(c.text)-1]) && endedValue.MatchString(key(c.text))
		},
		advice: "may show that an order is paid or closed; " + statusAdvice,
	}}
)

func suspicionsOf(name string) (found []*suspicion) {
	whole, last := key(name), key(name[strings.LastIndex(name, ".")+1:])
	for i, s := range suspicions {
		if (s.about == nil || s.about.MatchString(whole) || s.about.MatchString(last)) && (s.unless == nil || !s.unless.MatchString(whole)) {
			found = append(found, &suspicions[i])
		}
	}
	return found
}

// unreadColumn refuses a row for a [suspicion].
type unreadColumn struct {
	cell
	advice string
}

func (u *unreadColumn) Error() string {
	subject := fmt.Sprintf("the column %.40q", u.name)
	if u.text != "" {
		subject += fmt.Sprintf(" has %.40q, which", u.text)
	}
	return subject + " " + fmt.Sprintf(u.advice, u.name) + ", or name it in the option ignore"
}

// suspect looks at the unread cells of a row of that order.
func (r row) suspect(order row) error {
	for _, c := range r.cells {
		for _, s := range c.suspicions {
			if s.holds(c, order) {
				return &unreadColumn{c, s.advice}
			}
		}
	}
	return nil
}
