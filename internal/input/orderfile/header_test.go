package orderfile

import (
	"slices"
	"strings"
	"testing"

	"lapse/internal/order"
)

func TestUnpaidValuesBelongToAColumn(t *testing.T) {
	const file = "id,amount,currency,order_status,pay_status\nopen,1,USD,1,0\nsettled,1,USD,1,1\n"
	expectRows(t, file, "unpaid=0,1", `1: both "order_status" and "pay_status" give a status`)
	expectRows(t, file, "unpaid=order_status=1,0", `"0" has no column`)
	expectRows(t, file, "unpaid=paystate=0", `no status column "paystate"`)
	expectRows(t, file, "unpaid=order_status=1", `pay_status: "0" is not a status`, `pay_status: "1" is not a status`)
	expectRows(t, `{"id":"a","amount":1,"status":1,"pay_status":1}`, "unpaid=0,1", "COLUMN=VALUE")
	expect(t, newLapse(t).load(file, "unpaid=OrderStatus=1,pay_status=0"), "1 0 1", `3: pay_status is "1"`)
}

// Whoever gives the option has a file with paid orders in it.
func TestUnpaidNeedsAColumnToReadItFrom(t *testing.T) {
	const (
		file     = "id,amount,currency,stage\nsettled,1,USD,1\n"
		jsonLine = `{"id":"settled","amount":1,"currency":"USD","stage":1}`
	)
	for _, text := range []string{file, jsonLine} {
		expectRows(t, text, "unpaid=0", "no column gives a status")
		expectRows(t, text, "unpaid=stage=0", `no status column "stage"`)
		expect(t, newLapse(t).load(text, "unpaid=0&map=status=stage"), "0 0 1")
	}
	expect(t, newLapse(t).load("id,amount,is_paid\nopen,1,0\nsettled,1,1\n", "unpaid=0&currency=USD"), "1 0 1", `3: is_paid is "1"`)
}

func TestColumnsThatMatterAreNeverPassedOver(t *testing.T) {
	for _, c := range []struct{ columns, field, refusal string }{
		{"pay_at pay_date payed_at payment_at has_paid paid_amount amount_paid date_paid_gmt gmt_payment 是否支付 支付日期", "paid_at", "may show that an order is paid"}, //nolint:misspell // as shops spell it
		{"expire_time closes_at deadline due_at payment_timeout 过期时间 截止时间", "expires_at", "may hold the deadline"},
	} {
		for column := range strings.FieldsSeq(c.columns) {
			file := "id,amount,currency," + column + "\na,1,USD,"
			expectRows(t, file, "", c.refusal)
			expectRows(t, `{"id":"a","amount":1,"`+column+`":1}`, "currency=USD", c.refusal)
			expectRows(t, file, "ignore="+column, "a|1|")
			expectRows(t, file, "map="+c.field+"="+column, "a|1|")
		}
	}
	for column := range strings.FieldsSeq("payment_method payment_check pay_attempts unpaid_amount amount_due delivery_deadline card_expiry 支付方式") {
		expectRows(t, "id,amount,currency,"+column+"\na,1,USD,", "", "a|1|")
	}
	expectRows(t, "id,amount,currency,timeout,closes_at\na,1,USD,1h,", "", "a|1|")
}

func TestASecondHeaderWithOtherColumnsEndsTheFile(t *testing.T) {
	for _, second := range []string{"amount,id,currency", "amount,order_no,currency", "id,amount,currency,status"} {
		expectRows(t, header+"1001,5,USD\n"+second+"\n7,1002,USD\n", "", "1001|5|", "3: this is a second header")
	}
	expectRows(t, header+"a,5,USD\nID,Amount,Currency\nb,7,USD\n", "", "a|5|", "b|7|")
}

func TestALaterPaidRowOverrulesAnOpenOne(t *testing.T) {
	const top, open, paid = "id,amount,currency,status\n", "D1,1,USD,pending\n", "D1,1,USD,paid\n"
	l := newLapse(t)
	expect(t, l.load(top+open+paid+open, ""), "0 0 3",
		`2: id: "D1" is also on line 3, where status is "paid"`, `3: status is "paid", but line 2`, `4: id: "D1" is also on line 3`)
	if stored := l.export(JSONLines); stored != "" {
		t.Error(stored)
	}
	report := l.load(top+open+strings.ReplaceAll(numbered(batchRows), "\n", ",pending\n")+paid, "")
	expect(t, report, "501 0 1", `503: status is "paid", but line 2`)
	if !slices.Equal(report.Doubts, []Doubt{ContradictedRows}) {
		t.Errorf("the doubts are %q", report.Doubts)
	}
}

func TestOptionsThatMatchNothingAreReported(t *testing.T) {
	const (
		jsonLines = `{"id":"open","amount":1,"currency":"USD"}` + "\n" + `{"id":"done","amount":1,"currency":"USD","stage":"shipping soon"}`
		payTimes  = "id,amount,currency,stage,pay_time\nopen,1,EUR,0,\ncash,1,EUR,1,\n"
	)
	for _, c := range []struct {
		file, options string
		warnings      []string
		doubts        []Doubt
	}{
		{jsonLines, "map=status=stage", nil, nil},
		{jsonLines, "map=paid_at=settled", []string{`"settled"`}, nil},
		{jsonLines, "map=paid_at=settled,status=step", []string{`"settled"`, `"step"`}, []Doubt{MissingStatus}},
		{payTimes, "unpaid=0", []string{"unpaid was not used"}, nil},
		{payTimes, "unpaid=0&map=status=stage", nil, nil},
	} {
		report := newLapse(t).load(c.file, c.options)
		if !slices.EqualFunc(report.Warnings, c.warnings, strings.Contains) || !slices.Equal(report.Doubts, c.doubts) {
			t.Errorf("%s gave the warnings %q and the doubts %q", c.options, report.Warnings, report.Doubts)
		}
	}
}

func TestExportQuotesOtherSeparators(t *testing.T) {
	var file strings.Builder
	if err := CSV.WriteOrders(&file, []order.Order{{ID: "x;=1+1;", CustomerID: "y\t=2"}}); err != nil {
		t.Fatal(err)
	}
	if got := file.String(); !strings.HasPrefix(got, `"x;=1+1;",`) || !strings.Contains(got, ",\"y\t=2\",") {
		t.Error(got)
	}
}
