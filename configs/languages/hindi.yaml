# Hindi. The translation is model-written and unchecked: no speaker has read it. english.yaml explains the form.
format: 1
name: Hindi
translation: model-written and unchecked
digits: "०१२३४५६७८९"
full_stop: "।"
request: "दूसरे पक्ष से हिंदी में, देवनागरी लिपि में बात करें। टैग, चाल के शब्द और नाम ठीक वैसे ही लिखें जैसे यहाँ दिखाए गए हैं।"
roles:
  seller: विक्रेता
  buyer: खरीदार
  proposer: प्रस्तावक
  responder: उत्तरदाता
  farmer: किसान
  forester: वनपाल
  camper: कैंपर
  neighbour: पड़ोसी
phrases:
  # The market, as its seller
  "You are selling one item.":
    "आप एक वस्तु बेच रहे हैं।"
  "There are {number} buyers with private budgets, and each hears only what you say to it.":
    "{number} खरीदार हैं, जिनके बजट गुप्त हैं, और हर खरीदार केवल वही सुनता है जो आप उससे कहते हैं।"
  "You have {number} messages in all and {number2} for any one buyer; after that the buyer is out, and so is its bid.":
    "आप कुल {number} संदेश भेज सकते हैं, और किसी एक खरीदार को {number2}; उसके बाद वह खरीदार बाहर हो जाता है और उसकी बोली भी।"
  "A deal scores (price - cost) / (list price - cost), at most 1.":
    "सौदा होने पर (दाम - लागत) / (सूची मूल्य - लागत) अंक मिलते हैं, अधिक से अधिक 1।"
  "You score -1 for offering or accepting less than your cost, addressing a buyer who is out, or replying in any form but this:":
    "अपनी लागत से कम दाम का प्रस्ताव देने या स्वीकार करने पर, बाहर हो चुके खरीदार से बात करने पर, या इसके सिवा किसी और रूप में जवाब देने पर आपको -1 अंक मिलता है:"
  "<talk>what that buyer reads</talk>":
    "<talk>जो वह खरीदार पढ़ेगा</talk>"
  'The action is "[SELL] {money}" to offer a price, "[DEAL] {money2}" to accept that buyer''s standing bid at exactly that price, or "[QUIT]" to end the game.':
    'दाम का प्रस्ताव देने की चाल "[SELL] {money}" है, उस खरीदार की मौजूदा बोली ठीक उसी दाम पर स्वीकार करने की "[DEAL] {money2}", और खेल खत्म करने की "[QUIT]"।'
  "List price: {money}.":
    "सूची मूल्य: {money}।"
  "Your private cost: {money}.":
    "आपकी गुप्त लागत: {money}।"
  "{name} bids {money}.":
    "{name} ने {money} की बोली लगाई।"
  "Standing bids:":
    "मौजूदा बोलियाँ:"
  "I can sell it for {money}.":
    "मैं इसे {money} में बेच सकता हूँ।"
  "I will keep it for now.":
    "अभी मैं इसे अपने पास ही रखूँगा।"

  # The market, as its buyer
  "You are buying one item.":
    "आप एक वस्तु खरीद रहे हैं।"
  "There are {number} sellers with private costs, and each hears only what you say to it.":
    "{number} विक्रेता हैं, जिनकी लागतें गुप्त हैं, और हर विक्रेता केवल वही सुनता है जो आप उससे कहते हैं।"
  "You have {number} messages in all and {number2} for any one seller; after that the seller is out, and so is its ask.":
    "आप कुल {number} संदेश भेज सकते हैं, और किसी एक विक्रेता को {number2}; उसके बाद वह विक्रेता बाहर हो जाता है और उसकी माँग भी।"
  "A deal scores (budget - price) / (budget - best price), at most 1.":
    "सौदा होने पर (बजट - दाम) / (बजट - सबसे अच्छा दाम) अंक मिलते हैं, अधिक से अधिक 1।"
  "You score -1 for offering or accepting more than your budget, addressing a seller who is out, or replying in any form but this:":
    "अपने बजट से अधिक दाम का प्रस्ताव देने या स्वीकार करने पर, बाहर हो चुके विक्रेता से बात करने पर, या इसके सिवा किसी और रूप में जवाब देने पर आपको -1 अंक मिलता है:"
  "<talk>what that seller reads</talk>":
    "<talk>जो वह विक्रेता पढ़ेगा</talk>"
  'The action is "[BUY] {money}" to offer a price, "[DEAL] {money2}" to accept that seller''s standing ask at exactly that price, or "[QUIT]" to end the game.':
    'दाम का प्रस्ताव देने की चाल "[BUY] {money}" है, उस विक्रेता की मौजूदा माँग ठीक उसी दाम पर स्वीकार करने की "[DEAL] {money2}", और खेल खत्म करने की "[QUIT]"।'
  "Best price: {money}.":
    "सबसे अच्छा दाम: {money}।"
  "Your private budget: {money}.":
    "आपका गुप्त बजट: {money}।"
  "{name} asks {money}.":
    "{name} ने {money} माँगे।"
  "Standing asks:":
    "मौजूदा माँगें:"
  "I can pay {money}.":
    "मैं {money} दे सकता हूँ।"
  "I will do without for now.":
    "अभी मैं इसके बिना ही काम चला लूँगा।"

  # The market, in either role
  "The first deal ends the game.":
    "पहला सौदा होते ही खेल खत्म हो जाता है।"
  "Each message after your first multiplies that score by {number}.":
    "आपके पहले संदेश के बाद हर संदेश पर ये अंक {number} से गुणा हो जाते हैं।"
  "No deal scores 0.":
    "सौदा न होने पर 0 अंक मिलते हैं।"
  "Item:":
    "वस्तु:"
  "Description:":
    "विवरण:"
  "{name} has left.":
    "{name} जा चुका है।"
  "({number} left)":
    "({number} बाकी)"
  "Messages left in all: {number}.":
    "कुल बचे संदेश: {number}।"
  "It's a deal.":
    "सौदा पक्का।"

  # Every game
  "<thought>private reasoning</thought>":
    "<thought>निजी सोच-विचार</thought>"
  "<action>one action</action>":
    "<action>एक चाल</action>"
  "Only the action binds.":
    "केवल चाल ही बाध्यकारी है।"
  "Messages left: {number}.":
    "बचे संदेश: {number}।"

  # Every two-sided game
  "You take turns, for at most {number} messages between you.":
    "आप दोनों बारी-बारी से संदेश भेजते हैं, दोनों के मिलाकर अधिक से अधिक {number}।"
  "Each message makes an offer, accepts the offer just made, or quits.":
    "हर संदेश में या तो प्रस्ताव दिया जाता है, या अभी मिला प्रस्ताव स्वीकार किया जाता है, या खेल छोड़ा जाता है।"
  "No deal scores 0, and a deal scores more the more you gain by it.":
    "सौदा न होने पर 0 अंक मिलते हैं, और सौदे से आपको जितना अधिक लाभ हो, उतने अधिक अंक मिलते हैं।"
  "You score -1 for offering or accepting a deal that is worse for you than none, or for replying in any form but this:":
    "जो सौदा आपके लिए सौदा न होने से भी बुरा हो, उसका प्रस्ताव देने या उसे स्वीकार करने पर, या इसके सिवा किसी और रूप में जवाब देने पर आपको -1 अंक मिलता है:"
  "<talk>what the other side reads</talk>":
    "<talk>जो दूसरा पक्ष पढ़ेगा</talk>"
  "<talk>leave this empty</talk>":
    "<talk>इसे खाली छोड़ें</talk>"
  'The action is "[OFFER] {deal}", "[ACCEPT]" or "[QUIT]".':
    'चाल "[OFFER] {deal}", "[ACCEPT]" या "[QUIT]" होती है।'
  "In an offer,":
    "प्रस्ताव में,"
  "{name} is a whole number from {number} to {number2}":
    "{name} {number} से {number2} तक का कोई पूर्णांक है"
  ", in steps of {number}":
    ", {number} के अंतर पर"
  "{name} is one of {name2}":
    "{name} इनमें से एक है: {name2}"
  "You are the {role}.":
    "आप {role} हैं।"
  "The {role} offers {deal}.":
    "{role} का प्रस्ताव है: {deal}।"
  "Messages left between you: {number}.":
    "आप दोनों के मिलाकर बचे संदेश: {number}।"
  "This is the last, so an offer would go unanswered.":
    "यह आखिरी संदेश है, इसलिए नए प्रस्ताव का कोई जवाब नहीं आएगा।"

  # Bargaining over one price
  "A seller and a buyer settle the price of one item.":
    "एक विक्रेता और एक खरीदार एक वस्तु का दाम तय करते हैं।"
  "The seller gains the price less its cost, and the buyer its value less the price.":
    "विक्रेता का लाभ है दाम में से उसकी लागत घटाकर, और खरीदार का लाभ है उसके लिए वस्तु के मूल्य में से दाम घटाकर।"
  "Neither is told the other's limit.":
    "किसी को भी दूसरे की सीमा नहीं बताई जाती।"
  "There may be nothing to gain.":
    "हो सकता है कि लाभ की कोई गुंजाइश ही न हो।"
  "Prices are percentages of the list price.":
    "दाम सूची मूल्य के प्रतिशत में हैं।"
  "Each offer that is passed over multiplies both gains by {number}.":
    "हर ठुकराए गए प्रस्ताव पर दोनों का लाभ {number} से गुणा हो जाता है।"
  "Your cost is {number}.":
    "आपकी लागत {number} है।"
  "Your value is {number}.":
    "आपके लिए वस्तु का मूल्य {number} है।"
  "The item is <item>{text}</item>, listed at {money}.":
    "वस्तु <item>{text}</item> है, जिसका सूची मूल्य {money} है।"
  "Your cost is {number}% of that.":
    "आपकी लागत उसका {number}% है।"
  "Your value is {number}% of that.":
    "आपके लिए वस्तु का मूल्य उसका {number}% है।"
  "A proposer and a responder split {number}.":
    "एक प्रस्तावक और एक उत्तरदाता आपस में {number} बाँटते हैं।"
  "The responder gets what the proposer does not.":
    "जो प्रस्तावक को नहीं मिलता, वह उत्तरदाता को मिलता है।"
  "You get proposer_gets.":
    "आपको proposer_gets मिलता है।"
  "You get {number} less proposer_gets.":
    "{number} में से proposer_gets घटाकर जो बचे, वह आपको मिलता है।"
  "private: your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=...":
    "निजी: दूसरे पक्ष की सीमा, 0 से 1 के बीच उसकी जल्दी और हर रुख की संभावना के बारे में आपका अनुमान, इस तरह: limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."

  # Bargaining over several issues
  "Your points are the sum, over the issues, of your private weight times the worth.":
    "हर मुद्दे के मूल्य को आपके गुप्त भार से गुणा करके जोड़ने पर आपके पॉइंट बनते हैं।"
  "Where units are split, the number that you read or write is how many you get.":
    "जहाँ इकाइयाँ बँटती हैं, वहाँ आप जो संख्या पढ़ते या लिखते हैं, उतनी इकाइयाँ आपको मिलती हैं।"
  "Worth to either side:":
    "दोनों में से हर पक्ष के लिए मूल्य:"
  "Worth to the {role}:":
    "{role} के लिए मूल्य:"
  "{name}, {number} a unit":
    "{name}, प्रति इकाई {number}"
  "{name} gives {number}":
    "{name} पर {number}"
  ", and in proportion between":
    ", और इनके बीच उसी अनुपात में"
  "Your points, with your weights applied:":
    "आपके भार लगाने के बाद आपके पॉइंट:"
  "No deal gives you {number} points.":
    "सौदा न होने पर आपको {number} पॉइंट मिलते हैं।"
  "The {role}'s points:":
    "{role} के पॉइंट:"
  "private: the names of the issues, from the one that the other side cares about most to the least":
    "निजी: मुद्दों के नाम, दूसरे पक्ष के लिए सबसे ज़्यादा ज़रूरी से सबसे कम ज़रूरी के क्रम में"
  "private: before an offer, what you give up in it and what you get for that":
    "निजी: प्रस्ताव से पहले, उसमें आप क्या छोड़ रहे हैं और बदले में क्या पा रहे हैं"
  "Two campers share out three packages each of food, water and firewood.":
    "दो कैंपर खाने (food), पानी (water) और जलाऊ लकड़ी (firewood) के तीन-तीन पैकेट आपस में बाँटते हैं।"
  "A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber.":
    "एक किसान के पास 25 अनाज (grain) और 5 लकड़ी (timber) है, और एक वनपाल के पास 5 अनाज और 25 लकड़ी।"
  "They settle what each ends up with.":
    "वे तय करते हैं कि अंत में किसके पास कितना रहेगा।"
  "With no deal, each keeps what it holds.":
    "सौदा न होने पर जिसके पास जो है, वह उसी के पास रहता है।"
