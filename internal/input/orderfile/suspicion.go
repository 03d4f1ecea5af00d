package orderfile

import (
	"fmt"
	"regexp"
	"strings"

	"lapse/internal/order"
)

// suspicion is a reason why an unread column could make an order close by mistake. The user must map or ignore that column.
type suspicion struct {
	// about and unless match the key of its name. Either may be nil.
	about, unless *regexp.Regexp
	holds         func(c cell, first row) bool
	// advice takes the column's name.
	advice string
}

const (
	logistics = `ship|fulfil|deliver|发货|物流|配送`
	// settings speak of an ending without reporting one, as cancel_url does.
	settings = `url|link|polic|terms|allow|^can(?:cancel|refund)|(?:refund|cancell?|delet)able|auto(?:cancel|close|complete|finish)(?:at|time|after|$)|` +
		`expected|estimated|before|deadline|预计|自动|可退|截止`
	timeWords    = `(?:at|on|date|time|stamp|ts|dt|utc|gmt|local|ms)`
	statusAdvice = `read it with the option map, as in "status=%.40[1]s"`
)

var (
	// remark matches the end of a name such as "Created at (UTC+8)".
	remark         = regexp.MustCompile(`[(（][^(（]*[)）]$`)
	aboutLogistics = regexp.MustCompile(logistics)
	// aboutAnotherThing matches a nested object whose keys are not the order's.
	aboutAnotherThing = regexp.MustCompile(`(?:customer|user|buyer|member|product|variant|coupon|address|shop|store)(?:s|es)?$`)
	// endedValue matches the key of a whole value, so free text that has such a word in it does not.
	endedValue = regexp.MustCompile(`^\d*(?:order|trade|pay|payment|status|state|wc|fully|partially|partly|部分|买家|卖家|订单|交易|支付|付款|退款|已)*(?:` +
		`paid(?:infull|online)?|success(?:ful)?|succeeded|captured|settled|paymentaccepted|paymentreceived|wcprocessing|shipped|delivered|fulfilled|` +
		`completed?|finished|done|closed|cancell?ed|expired|refunded|void(?:ed)?|deleted|removed|bezahlt|storniert|payée?|pagado|оплачен|支払い?済み?|入金済み?|결제완료|` +
		`[已分](?:付款?|支付|发货|退款|删除|签收|收货|结算|作废)(?:等待.{4})?|(?:等待卖家|待)[发收]货|waitsellersendgoods|waitbuyerconfirmgoods|成功|完成|关闭|取消)$`)

	suspicions = []suspicion{{
		about:  regexp.MustCompile(`^(?:is)?(?:un|not)(?:paid|deleted|refunded|cancell?ed|closed)$`),
		holds:  func(c cell, _ row) bool { return !c.nested || !c.isSet() },
		advice: "may show that an order is open; " + statusAdvice + " and list the values for that in the option unpaid",
	}, {
		about: regexp.MustCompile(`(?:^|[^n]|[^u]n)pa(?:id|yed)|^(?:has|is|gmt)pay(?:ment)?$|(?:date|time)(?:of)?pay(?:ment)?(?:utc|gmt)?$|` +
			`pay(?:ment)?(?:(?:at|on|ts|dt|time)(?:utc|gmt|local|ms)?$|date|timestamp|flag|received|success|complete|confirmed|done)|` +
			`是否(?:支付|付款)|(?:支付|付款|到账)(?:成功|完成)?(?:日期|时间)|已(?:支付|付)|实付|实收`),
		holds:  func(c cell, _ row) bool { return !c.nested || c.isSet() },
		advice: `may show that an order is paid; read it with the option map, as in "paid_at=%.40[1]s"`,
	}, {
		about:  regexp.MustCompile(`amountreceived|receivedamount|^payments?amount|^payments(?:id|txn)|支付金额`),
		holds:  func(c cell, r row) bool { return c.isSet() && !r.has("status") && !r.has("paid_at") },
		advice: `may show that an order is paid; if so, read it with the option map, as in "paid_at=%.40[1]s"`,
	}, {
		about: regexp.MustCompile(`expir|deadline|timeout|^ttl|due(?:at|date|time|on|by)|^(?:pay|payment)?due$|` +
			`clos(?:e|es|ing)(?:at|on|date|time)|^auto(?:close|cancel)|valid(?:until|till|thru|to$)|^pay(?:by$|before|until)|过期|截止|到期|超时|失效|有效期`),
		unless: regexp.MustCompile(logistics + `|card|coupon|voucher|warranty|优惠券`),
		holds: func(c cell, r row) bool {
			if strings.ContainsAny(c.text, "123456789") {
				return !r.gives("expires_at") && !r.gives("timeout")
			}
			return !c.nested && !r.has("expires_at") && !r.has("timeout")
		},
		advice: `may hold the deadline, without which the default timeout counts; read it with the option map, as in "expires_at=%.40[1]s"`,
	}, {
		about: regexp.MustCompile(`^(?:order|o|date|gmt|time|utc)*(?:(?:creat(?:e|ed|ion)|placed|added|inserted|submitted|ordered|purchased|opened)` + timeWords + `*|` +
			`(?:order|add|insert|submit|place|purchase|post|sale|checkout|crt|c)` + timeWords + `+|date|time|timestamp|dateadd)$|(?:创建|建立|下单|拍下|订单|提交|交易|注文|作成)(?:时间|時間|日)|^bestelldatum$`),
		holds: func(c cell, r row) bool {
			return strings.ContainsAny(c.text, "123456789") && !r.gives("created_at") && !r.gives("expires_at")
		},
		advice: `may hold the time from which the timeout counts; read it with the option map, as in "created_at=%.40[1]s"`,
	}, {
		about: regexp.MustCompile(`^(?:is)?del(?:flag|at|time|mark|yn)?$|delet|removed|trash|archived|discarded|^(?:is|date)?(?:void|returned|done$)|refund|chargeback|cancel|closed|` +
			`complet(?:e|ion)|finish(?:ed|` + timeWords + `)|^gmt(?:close|finish)|successtime|settled|captured|^(?:is|date)?(?:shipped|delivered|fulfilled)|删除|作废|退款|取消|完成|完结|成交时间|收货时间|^发货时间`),
		unless: regexp.MustCompile(settings + `|incomplete`),
		holds:  func(c cell, _ row) bool { return c.isSet() },
		advice: `may show that an order is refunded, finished or deleted; read it with the option map, as in "closed_at=%.40[1]s"`,
	}, {
		about:  regexp.MustCompile(`stat(?:e|us)(?:id|code)?$`),
		unless: regexp.MustCompile(logistics + `|bill|address`),
		holds:  func(c cell, _ row) bool { return c.isSet() && strings.Trim(c.text, "-0123456789") == "" },
		advice: "may be a code for paid or closed; " + statusAdvice,
	}, {
		about:  regexp.MustCompile(`(?:^(?:order|data|object)|pay\w*|trade|transaction|charge)s?stat(?:e|us)$`),
		unless: regexp.MustCompile(logistics + `|bill|address`),
		holds:  func(c cell, _ row) bool { return c.nested && c.isSet() && statusWords[key(c.text)] != order.Pending },
		advice: "may show that an order is paid or closed; " + statusAdvice,
	}, {
		about:  regexp.MustCompile(`^(?:is|是否)?(?:valid|active|enabled|有效)$`),
		holds:  func(c cell, _ row) bool { yes, known := readFlag(c.text); return known && !yes && !c.nested },
		advice: "may show that an order is deleted; " + statusAdvice,
	}, {
		unless: regexp.MustCompile(`^utm|(?:source|medium|channel|campaign|coupon|voucher|policy|terms|优惠券)(?:name|type|code|id)?$`), // as in utm_medium=paid
		holds: func(c cell, _ row) bool {
			return c.text != "" && len(c.text) < 48 && !isDigit(c.text[len(c.text)-1]) && endedValue.MatchString(key(c.text))
		},
		advice: "may show that an order is paid or closed; " + statusAdvice,
	}}
)

func suspicionsOf(name string) (found []*suspicion) {
	name = remark.ReplaceAllString(name, "")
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

// checkUnread refuses r if a [suspicion] holds for one of its cells. An order can span rows, and first is the one that began it.
func (r row) checkUnread(first row) error {
	for _, c := range r.cells {
		for _, s := range c.suspicions {
			if s.holds(c, first) {
				return &unreadColumn{c, s.advice}
			}
		}
	}
	return nil
}
