# Turns the --help of perfq or perfqd into records, for the man pages and for completion.
# It is pasted into shell scripts between single quotes, and so has none. Tabs part the fields:
#   usage TEXT | text TEXT | group TITLE | command NAME SUMMARY
#   option --NAME -LETTER ARGUMENT CHOICES MEANING     a lone . stands for an empty field
#   sided ...                                          likewise, for --old-NAME and --new-NAME
function field(text) { return text == "" ? "." : text }

# An argument lists them as a|b, or the meaning does after a colon.
function choices(    list, count, items, i, found) {
	if (argument ~ /^[a-z][a-z0-9|-]*$/ && argument ~ /[|]/) {
		list = argument
		gsub(/[|]/, " ", list)
		return list
	}
	if (argument !~ /^(KEY|HOW)/ || !index(meaning, ": "))
		return ""
	count = split(substr(meaning, index(meaning, ": ") + 2), items, /[,;] (or )?/)
	for (i = 1; i <= count; i++)
		if (match(items[i], /^[a-z-]+:?/))
			found = found (found == "" ? "" : " ") substr(items[i], 1, RLENGTH)
	return found
}

function flush(    rest) {
	rest = field(argument) "\t" field(choices()) "\t" field(meaning)
	if (kind == "option")
		print kind "\t" name "\t" field(letter) "\t" rest
	if (kind == "option" && sided) {
		print "sided\t--old-" substr(name, 3) "\t.\t" rest
		print "sided\t--new-" substr(name, 3) "\t.\t" rest
	}
	if (kind == "command")
		print kind "\t" name "\t" meaning
	if (kind == "text")
		print kind "\t" meaning
	kind = name = letter = argument = meaning = ""
}

function add(text) {
	sub(/^ +/, "", text)
	meaning = meaning (meaning == "" ? "" : " ") text
}

/^$/ { flush(); blank = 1; next }
/^Usage: / { print "usage\t" substr($0, 8); next }
blank && /^[A-Z].*:$/ {
	group = substr($0, 1, length($0) - 1)
	sided = group ~ /--old-NAME/
	print "group\t" group
	blank = 0
	next
}
{ blank = 0 }
/^  (-[A-Za-z0-9], |    )?--[a-z]/ {
	flush()
	kind = "option"
	term = $0
	sub(/^ +/, "", term)
	if (index(term, "  ")) {
		add(substr(term, index(term, "  ")))
		term = substr(term, 1, index(term, "  ") - 1)
	}
	if (term ~ /^-., /) {
		letter = substr(term, 1, 2)
		term = substr(term, 5)
	}
	match(term, /^[a-z0-9-]+/)
	name = substr(term, 1, RLENGTH)
	argument = substr(term, RLENGTH + 1)
	sub(/^ /, "", argument)
	next
}
group == "Commands" && /^  [a-z]/ {
	flush()
	kind = "command"
	name = $1
	add(substr($0, 3 + length(name)))
	next
}
kind == "" { kind = "text" }
{ add($0) }
END { flush() }
