format: 1
name: Bengali
translation: model-written and unchecked
digits: "০১২৩৪৫৬৭৮৯"
full_stop: "।"
request: "অন্য পক্ষের সঙ্গে বাংলায় কথা বলুন।"
roles:
  seller: বিক্রেতা
phrases:
  "You are the {role}.":
    "আপনি {role}।"
  "Your cost is {number}":
    "আপনার খরচ {number}"
