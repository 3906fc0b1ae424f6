# Writes the records of read-help.awk as roff. With -v whole=1, the usage and the prose too.
# An option that an earlier command has in the very same words is only named.
BEGIN { FS = "\t" }

function roff(text,    parts, count, i) {
	count = split(text, parts, /\\/)
	for (i = 1; i <= count; i++)
		text = (i == 1 ? "" : text "\\e") parts[i]
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	gsub(/\^/, "\\(ha", text)
	gsub(/~/, "\\(ti", text)
	return "\\&" text
}

function term(    text) {
	text = ($3 == "." ? "" : "\\fB" roff($3) "\\fR, ") "\\fB" roff($2) "\\fR"
	return $4 == "." ? text : text ($4 ~ /^\[/ ? "" : " ") "\\fI" roff($4) "\\fR"
}

function name_repeats() {
	if (repeats != "")
		print ".PP\nAs above: " repeats "."
	repeats = title = ""
}

whole && $1 == "usage" { name_repeats(); print ".SS " roff($2) }
whole && $1 == "text" { print ".PP\n" roff($2) }
$1 == "group" { title = $2 }
$1 == "option" && ($2, $4, $6) in told {
	repeats = repeats (repeats == "" ? "" : ",\n") "\\fB" roff($2) "\\fR"
	repeats = repeats ($3 == "." ? "" : " (\\fB" roff($3) "\\fR)")
	next
}
$1 == "option" {
	told[$2, $4, $6] = 1
	if (title != "")
		print ".PP\n" roff(title) ":"
	title = ""
	print ".TP\n" term() "\n" roff($6)
}
END { name_repeats() }
