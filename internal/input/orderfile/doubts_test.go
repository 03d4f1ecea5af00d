package orderfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// beside puts a row with one more column, in each format, beside a row that has nothing in it.
func beside(column, value string) []string {
	return []string{
		fmt.Sprintf("id,amount,currency,%s\nopen,1,USD,\nother,1,USD,\"%s\"\n", column, value),
		fmt.Sprintf("\n"+`{"id":"open","amount":1,"currency":"USD"}`+"\n"+`{"id":"other","amount":1,"currency":"USD",%q:%q}`, column, value),
	}
}

func expectDoubt(t *testing.T, report Report, want ...Doubt) {
	t.Helper()
	if !slices.Equal(report.Doubts, want) {
		t.Errorf("the doubts are %q, want %q: %v", report.Doubts, want, report.Errors)
	}
}

func TestAnUnreadColumnThatMattersIsADoubt(t *testing.T) {
	l := newLapse(t)
	for pair := range strings.SplitSeq("current_state=paid|stage=Completed|phase=ORDER_PAID|step=wc-processing|result=TRADE_SUCCESS|etat=Payé|进度=交易成功|"+
		"阶段=买家已付款，等待卖家发货|shipping_status=delivered|current_state=2|is_del=1|del_flag=2|deleted=true|deletedAt=2030-01-01|是否删除=是|is_valid=0|"+
		"refund_amount=5.00|Refunded at=2030-01-01|退款金额=¥5|finish_time=2030-01-01|completed_at=1893456000|cancel_reason=fraud|shipped_at=2030-01-01|"+
		"amount_received=500|is_returned=1|date_voided=2030-01-01|coupon_refund_amount=5|step=WAIT_SELLER_SEND_GOODS|Created At (UTC+8)=2030-01-01|Sale Date=2030-01-01|"+
		"create_time=2030-01-01 10:00|gmt_create=2030-01-01 10:00|Order Date=1/1/2030 10:00|placed_at=1893456000|date_add=2030-01-01|下单时间=2030-01-01", "|") {
		column, value, _ := strings.Cut(pair, "=")
		for _, file := range beside(column, value) {
			report := l.read(strings.NewReader(file), "dry_run=true")
			expect(t, report, "1 0 1", fmt.Sprintf("3: the column %q has %q, which may", column, value))
			expectDoubt(t, report, UnreadColumns)
			expect(t, l.read(strings.NewReader(file), "dry_run=true&ignore="+column), "2 0 0")
		}
	}
}

func TestAnUnreadColumnThatIsHarmlessIsNone(t *testing.T) {
	l := newLapse(t)
	for pair := range strings.SplitSeq("note=not paid yet, call first|comment=Paid parking behind the shop|备注=已付款后请尽快发货|product=Complete Works|stage=unpaid|"+
		"shipping=prepaid|utm_medium=paid|is_del=0|deleted=false|deleted_at=-|refund_amount=$0.00|finish_time=0000-00-00 00:00:00|is_valid=1|model=X1|finish=matte|"+
		"退款金额=￥0.00|refund_amount=0.00元|cancel_reason=None|refund_state=NO_REFUND|paid_at=0001-01-01T00:00:00Z|amount_received=0|"+
		"cancel_url=https://shop.example/1|refund_policy=30 days|billing_state=CA|updated_at=2030-01-01|created_by=42|order=1001|delivery_date=2030-01-01", "|") {
		column, value, _ := strings.Cut(pair, "=")
		for _, file := range beside(column, value) {
			report := l.read(strings.NewReader(file), "dry_run=true")
			expect(t, report, "2 0 0")
			expectDoubt(t, report)
		}
	}
	// No timeout counts from the first, and the second is of an order that stays out anyway.
	report := l.load("id,amount,status,expires_at,create_time,finish_time\na,1,unpaid,2030-01-03T00:00:00Z,2030-01-01,\nb,1,paid,,,2030-01-01\n", "currency=USD")
	expect(t, report, "1 0 1", `3: status is "paid"`)
	expectDoubt(t, report)
}

func TestNestedKeysAreLookedAtAndCanBeMapped(t *testing.T) {
	for _, c := range []struct{ open, other, column, field string }{
		{`"payment":{"status":"pending"}`, `"payment":{"status":"paid"}`, "payment.status", "status"},
		{`"payments":[{"state":"pending"}]`, `"payments":[{"state":"pending"},{"state":"refunded"}]`, "payments.state", "status"},
		{`"a":{"b":{"paid":false}}`, `"a":{"b":{"paid":true}}`, "a.b.paid", "paid_at"},
		{`"payment":{"paidAt":null}`, `"payment":{"paidAt":{"$date":"2030-01-01T00:00:00Z"}}`, "payment.paidAt", "paid_at"},
		{`"payment":{"status":"unpaid"}`, `"payment":{"status":"approved"}`, "payment.status", "status"},
		{`"resource":{"status":"pending"}`, `"resource":{"status":"COMPLETED"}`, "resource.status", "status"},
		{`"payment_link":{"card":{"paid":false}}`, `"payment_link":{"card":{"paid":true}}`, "payment_link.card.paid", "paid_at"},
		{`"refunds":[]`, `"refunds":[{"amount":1}]`, "refunds.amount", "closed_at"},
	} {
		const start = `{"amount":1,"currency":"USD","customer":{"id":7,"status":"deleted"},"metadata":{"status":"paid"},`
		file, l := start+`"id":"open",`+c.open+"}\n"+start+`"id":"other",`+c.other+"}", newLapse(t)
		report := l.read(strings.NewReader(file), "dry_run=true")
		expect(t, report, "1 0 1", `2: the column "`+c.column+`" has`)
		expectDoubt(t, report, UnreadColumns)
		outer, _, _ := strings.Cut(c.column, ".")
		expect(t, l.read(strings.NewReader(file), "dry_run=true&ignore="+outer), "2 0 0")
		report = l.load(file, "map="+c.field+"="+c.column)
		expect(t, report, "1 0 1", "2: "+c.column)
		expectDoubt(t, report)
	}
	const inCell = "id,amount,currency,payment\na,1,USD,\"{\"\"status\"\":\"\"paid\"\"}\"\n"
	expect(t, newLapse(t).load(inCell, ""), "0 0 1", `2: the column "payment.status"`)
	expect(t, newLapse(t).load(inCell, "map=status=payment.status"), "0 0 1", `2: payment.status is "paid"`)
}

func TestAnItemsPriceIsNeverStoredAsItsOrdersAmount(t *testing.T) {
	const top = "id,amount,currency,sku\n"
	for _, items := range []string{"A,5,USD,tea\nA,3,USD,cup\n", "A,5,USD,tea\nA,5,USD,mug\n", "A,5,USD,tea\nA,3,USD,cup\nA,3,USD,cup\n", "A,x,USD,tea\nA,3,USD,cup\n"} {
		for _, before := range []int{1, batchRows - 1, batchRows} { // so that a batch ends between the items
			l := newLapse(t)
			report := l.load(top+strings.ReplaceAll(numbered(before), "\n", ",\n")+items, "")
			expect(t, report, fmt.Sprint(before, 0, strings.Count(items, "\n")))
			expectDoubt(t, report, RepeatedIDs)
			if last := report.Errors[len(report.Errors)-1].Message; !strings.Contains(last, "a row for each item") || strings.Contains(last, "option") {
				t.Error(last)
			}
		}
	}
	expect(t, newLapse(t).load(top+"A,5,USD,tea\nA,5,USD,mug\n", "ignore=sku"), "1 1 0")
	const item = `{"id":"A","amount":5,"currency":"USD","product":{"sku":"%s"}}` + "\n"
	for _, file := range []string{fmt.Sprintf(item+item, "tea", "mug"), top + "A,5,USD,tea\n,7,,mug\n"} {
		report := newLapse(t).load(file, "currency=USD")
		expect(t, report, "0 0 2")
	}
	expect(t, newLapse(t).load(top+"A,5,USD,tea\nB,7,USD,mug\n,12,,\n", "currency=USD"), "2 0 1")
}

func TestAdviceNeverInvertsAColumn(t *testing.T) {
	const file = "id,amount,currency,is_unpaid\nopen,1,USD,1\npaid,1,USD,0\n"
	expectRows(t, file, "", `"status=is_unpaid" and list the values`)
	expect(t, newLapse(t).load(file, "map=status=is_unpaid&unpaid=1"), "1 0 1", `3: is_unpaid is "0"`)
}

func TestValidFilesThatLookOddAreRead(t *testing.T) {
	expectRows(t, `{"_id":{"$oid":"65a1"},"id":"A","amount":5,"currency":"EUR"}`, "", "A|5|")
	expectRows(t, "id,amount,address\nA,5,\"Ms Rossi\nVia Roma,12,Milano\"\n", "currency=EUR&format=csv", "A|5|")
}

func TestRowsThatOnlyAddAnItemBelongToTheirOrder(t *testing.T) {
	const (
		top     = "Name,Financial Status,Currency,Total,Created at,Lineitem sku,Lineitem fulfillment status\n"
		rows    = "#1,pending,USD,20.00,2030-01-02 11:50 +0000,a,pending\n#1,,,,2030-01-02 11:50 +0000,b,pending\n#2,paid,USD,5.00,,a,fulfilled\n#2,,,,,b,fulfilled\n"
		options = "map=id=Name,amount=Total&amounts=major"
	)
	l := newLapse(t)
	report := l.load(top+rows, options)
	expect(t, report, "1 0 1", `4: Financial Status is "paid"`)
	expectDoubt(t, report)
	if o, err := l.store.Order(t.Context(), "#1"); err != nil || o.Amount != 2000 {
		t.Errorf("got %+v (%v)", o, err)
	}
	expect(t, l.load(top+"#3,pending,USD,1.00,,a,pending\n#3,,,,,b,fulfilled\n", options), "0 0 2")
	expect(t, l.load(top+"#4,pending,USD,1.00,,a,pending\n#4,paid,,,,b,pending\n", options), "0 0 2")
}

func TestZeroDecimalsAreMinorUnitsOnlyIfAllAre(t *testing.T) {
	expectDoubt(t, newLapse(t).load(header+"a,129.00,USD\nb,59.90,USD\n", "amounts=minor"), MajorAmounts)
	expectDoubt(t, newLapse(t).load(header+"a,129,USD\nb,59.90,USD\n", "amounts=minor"))
	expectRows(t, `{"id":"a","amount":500.000,"currency":"USD"}`, "amounts=minor", "a|500|")
}

func TestSQLTextIsReadOnlyOnRequest(t *testing.T) {
	const top, sqlText = "id\tamount\tcurrency\tis_paid\tmetadata\tnote\n", "format=sql-text"
	for row, metadata := range map[string]string{
		`a|1|USD|0|{"n":"\\u8336\\/"}|`: `{"n":"茶/"}`, `a|1|USD|\0|\N|`: "", `a|1|USD|0|NULL|"Rush" please` + "\r" + `\nnow`: "", `a|1|USD|0|{\n"k":1}|`: `{"k":1}`,
	} {
		file, l := top+strings.ReplaceAll(row, "|", "\t")+"\n", newLapse(t)
		if report := l.load(file, ""); report.Created > 0 || !strings.Contains(report.Errors[0].Message, "format to sql-text") {
			t.Errorf("%s gave %+v", row, report)
		}
		expect(t, l.load(file, sqlText), "1 0 0")
		if o, err := l.store.Order(t.Context(), "a"); err != nil || string(o.Metadata) != metadata {
			t.Errorf("%s gave %+v (%v)", row, o, err)
		}
	}
	expect(t, newLapse(t).load(top+"a\t1\tUSD\t\x01\t\t\n", sqlText), "0 0 1", "2: is_paid is")
	expectRows(t, top+`CORP\tom`+"\t1\tUSD\t0\t"+`{"a":"x\ny"}`+"\t"+`C:\\new`, "", `CORP\tom|`)
	expectRows(t, top+`a\\b`+"\t1\tUSD\t0\t\t", "format=csv", `a\\b|`)
}
