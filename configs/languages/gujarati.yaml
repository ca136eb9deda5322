# Gujarati. The translation is model-written and unchecked: no speaker has read it. english.yaml explains the form.
format: 1
name: Gujarati
translation: model-written and unchecked
digits: "૦૧૨૩૪૫૬૭૮૯"
full_stop: "."
request: "સામા પક્ષ સાથે ગુજરાતીમાં, ગુજરાતી લિપિમાં વાત કરો. ટૅગ, ચાલના શબ્દો અને નામ અહીં બતાવ્યાં છે બરાબર તેમ જ લખો."
roles:
  seller: વેચનાર
  buyer: ખરીદનાર
  proposer: પ્રસ્તાવક
  responder: ઉત્તરદાતા
  farmer: ખેડૂત
  forester: વનપાલ
  camper: કેમ્પર
  neighbour: પડોશી
phrases:
  # The market, as its seller
  "You are selling one item.":
    "તમે એક વસ્તુ વેચી રહ્યા છો."
  "There are {number} buyers with private budgets, and each hears only what you say to it.":
    "{number} ખરીદનાર છે, જેમનાં બજેટ ખાનગી છે, અને દરેક ખરીદનાર ફક્ત તમે તેને જે કહો તે જ સાંભળે છે."
  "You have {number} messages in all and {number2} for any one buyer; after that the buyer is out, and so is its bid.":
    "તમે કુલ {number} સંદેશા મોકલી શકો છો, અને કોઈ એક ખરીદનારને {number2}; તે પછી તે ખરીદનાર બહાર થઈ જાય છે અને તેની બોલી પણ."
  "A deal scores (price - cost) / (list price - cost), at most 1.":
    "સોદો થાય તો (ભાવ - પડતર) / (યાદી ભાવ - પડતર) ગુણ મળે છે, વધુમાં વધુ 1."
  "You score -1 for offering or accepting less than your cost, addressing a buyer who is out, or replying in any form but this:":
    "તમારી પડતર કરતાં ઓછા ભાવની દરખાસ્ત કરો કે સ્વીકારો, બહાર થઈ ગયેલા ખરીદનાર સાથે વાત કરો, અથવા આ સિવાયના કોઈ પણ સ્વરૂપમાં જવાબ આપો તો તમને -1 ગુણ મળે છે:"
  "<talk>what that buyer reads</talk>":
    "<talk>તે ખરીદનાર જે વાંચશે તે</talk>"
  'The action is "[SELL] {money}" to offer a price, "[DEAL] {money2}" to accept that buyer''s standing bid at exactly that price, or "[QUIT]" to end the game.':
    'ભાવની દરખાસ્ત કરવાની ચાલ "[SELL] {money}" છે, તે ખરીદનારની હાલની બોલી બરાબર એ જ ભાવે સ્વીકારવાની "[DEAL] {money2}", અને રમત પૂરી કરવાની "[QUIT]".'
  "List price: {money}.":
    "યાદી ભાવ: {money}."
  "Your private cost: {money}.":
    "તમારી ખાનગી પડતર: {money}."
  "{name} bids {money}.":
    "{name} {money} ની બોલી લગાવે છે."
  "Standing bids:":
    "હાલની બોલીઓ:"
  "I can sell it for {money}.":
    "હું આ {money} માં વેચી શકું છું."
  "I will keep it for now.":
    "હમણાં હું આ મારી પાસે જ રાખીશ."

  # The market, as its buyer
  "You are buying one item.":
    "તમે એક વસ્તુ ખરીદી રહ્યા છો."
  "There are {number} sellers with private costs, and each hears only what you say to it.":
    "{number} વેચનાર છે, જેમની પડતર ખાનગી છે, અને દરેક વેચનાર ફક્ત તમે તેને જે કહો તે જ સાંભળે છે."
  "You have {number} messages in all and {number2} for any one seller; after that the seller is out, and so is its ask.":
    "તમે કુલ {number} સંદેશા મોકલી શકો છો, અને કોઈ એક વેચનારને {number2}; તે પછી તે વેચનાર બહાર થઈ જાય છે અને તેની માંગણી પણ."
  "A deal scores (budget - price) / (budget - best price), at most 1.":
    "સોદો થાય તો (બજેટ - ભાવ) / (બજેટ - સૌથી સારો ભાવ) ગુણ મળે છે, વધુમાં વધુ 1."
  "You score -1 for offering or accepting more than your budget, addressing a seller who is out, or replying in any form but this:":
    "તમારા બજેટ કરતાં વધારે ભાવની દરખાસ્ત કરો કે સ્વીકારો, બહાર થઈ ગયેલા વેચનાર સાથે વાત કરો, અથવા આ સિવાયના કોઈ પણ સ્વરૂપમાં જવાબ આપો તો તમને -1 ગુણ મળે છે:"
  "<talk>what that seller reads</talk>":
    "<talk>તે વેચનાર જે વાંચશે તે</talk>"
  'The action is "[BUY] {money}" to offer a price, "[DEAL] {money2}" to accept that seller''s standing ask at exactly that price, or "[QUIT]" to end the game.':
    'ભાવની દરખાસ્ત કરવાની ચાલ "[BUY] {money}" છે, તે વેચનારની હાલની માંગણી બરાબર એ જ ભાવે સ્વીકારવાની "[DEAL] {money2}", અને રમત પૂરી કરવાની "[QUIT]".'
  "Best price: {money}.":
    "સૌથી સારો ભાવ: {money}."
  "Your private budget: {money}.":
    "તમારું ખાનગી બજેટ: {money}."
  "{name} asks {money}.":
    "{name} {money} માંગે છે."
  "Standing asks:":
    "હાલની માંગણીઓ:"
  "I can pay {money}.":
    "હું {money} આપી શકું છું."
  "I will do without for now.":
    "હમણાં હું આના વગર ચલાવી લઈશ."

  # The market, in either role
  "The first deal ends the game.":
    "પહેલો સોદો થતાં જ રમત પૂરી થાય છે."
  "Each message after your first multiplies that score by {number}.":
    "તમારા પહેલા સંદેશા પછીના દરેક સંદેશે આ ગુણનો {number} વડે ગુણાકાર થાય છે."
  "No deal scores 0.":
    "સોદો ન થાય તો 0 ગુણ મળે છે."
  "Item:":
    "વસ્તુ:"
  "Description:":
    "વર્ણન:"
  "{name} has left.":
    "{name} જતા રહ્યા છે."
  "({number} left)":
    "({number} બાકી)"
  "Messages left in all: {number}.":
    "કુલ બાકી સંદેશા: {number}."
  "It's a deal.":
    "સોદો પાકો."

  # Every game
  "<thought>private reasoning</thought>":
    "<thought>ખાનગી વિચારણા</thought>"
  "<action>one action</action>":
    "<action>એક ચાલ</action>"
  "Only the action binds.":
    "ફક્ત ચાલ જ બંધનકર્તા છે."
  "Messages left: {number}.":
    "બાકી સંદેશા: {number}."

  # Every two-sided game
  "You take turns, for at most {number} messages between you.":
    "તમે બંને વારાફરતી સંદેશા મોકલો છો, બંનેના મળીને વધુમાં વધુ {number}."
  "Each message makes an offer, accepts the offer just made, or quits.":
    "દરેક સંદેશામાં કાં તો દરખાસ્ત કરાય છે, કાં તો હમણાં જ મળેલી દરખાસ્ત સ્વીકારાય છે, અથવા રમત છોડી દેવાય છે."
  "No deal scores 0, and a deal scores more the more you gain by it.":
    "સોદો ન થાય તો 0 ગુણ મળે છે, અને સોદાથી તમને જેટલો વધુ લાભ થાય તેટલા વધુ ગુણ મળે છે."
  "You score -1 for offering or accepting a deal that is worse for you than none, or for replying in any form but this:":
    "જે સોદો તમારા માટે સોદો ન થવા કરતાં પણ ખરાબ હોય તેની દરખાસ્ત કરો કે તેને સ્વીકારો, અથવા આ સિવાયના કોઈ પણ સ્વરૂપમાં જવાબ આપો તો તમને -1 ગુણ મળે છે:"
  "<talk>what the other side reads</talk>":
    "<talk>સામો પક્ષ જે વાંચશે તે</talk>"
  "<talk>leave this empty</talk>":
    "<talk>આ ખાલી રાખો</talk>"
  'The action is "[OFFER] {deal}", "[ACCEPT]" or "[QUIT]".':
    'ચાલ "[OFFER] {deal}", "[ACCEPT]" અથવા "[QUIT]" હોય છે.'
  "In an offer,":
    "દરખાસ્તમાં,"
  "{name} is a whole number from {number} to {number2}":
    "{name} એ {number} થી {number2} સુધીનો કોઈ પૂર્ણાંક છે"
  ", in steps of {number}":
    ", {number} ના અંતરે"
  "{name} is one of {name2}":
    "{name} આમાંથી એક છે: {name2}"
  "You are the {role}.":
    "તમે {role} છો."
  "The {role} offers {deal}.":
    "{role}ની દરખાસ્ત છે: {deal}."
  "Messages left between you: {number}.":
    "તમારા બંનેના મળીને બાકી સંદેશા: {number}."
  "This is the last, so an offer would go unanswered.":
    "આ છેલ્લો સંદેશો છે, તેથી નવી દરખાસ્તનો કોઈ જવાબ નહીં મળે."

  # Bargaining over one price
  "A seller and a buyer settle the price of one item.":
    "એક વેચનાર અને એક ખરીદનાર એક વસ્તુનો ભાવ નક્કી કરે છે."
  "The seller gains the price less its cost, and the buyer its value less the price.":
    "ભાવમાંથી પોતાની પડતર બાદ કરતાં વધે તે વેચનારનો લાભ છે, અને પોતાને મન વસ્તુના મૂલ્યમાંથી ભાવ બાદ કરતાં વધે તે ખરીદનારનો લાભ છે."
  "Neither is told the other's limit.":
    "બેમાંથી કોઈને બીજાની મર્યાદા જણાવવામાં આવતી નથી."
  "There may be nothing to gain.":
    "બની શકે કે લાભની કોઈ શક્યતા જ ન હોય."
  "Prices are percentages of the list price.":
    "ભાવ યાદી ભાવના ટકામાં છે."
  "Each offer that is passed over multiplies both gains by {number}.":
    "દરેક નકારાયેલી દરખાસ્તે બંનેના લાભનો {number} વડે ગુણાકાર થાય છે."
  "Your cost is {number}.":
    "તમારી પડતર {number} છે."
  "Your value is {number}.":
    "તમારે મન વસ્તુનું મૂલ્ય {number} છે."
  "The item is <item>{text}</item>, listed at {money}.":
    "વસ્તુ <item>{text}</item> છે, જેનો યાદી ભાવ {money} છે."
  "Your cost is {number}% of that.":
    "તમારી પડતર તેના {number}% છે."
  "Your value is {number}% of that.":
    "તમારે મન વસ્તુનું મૂલ્ય તેના {number}% છે."
  "A proposer and a responder split {number}.":
    "એક પ્રસ્તાવક અને એક ઉત્તરદાતા અંદરોઅંદર {number} વહેંચે છે."
  "The responder gets what the proposer does not.":
    "જે પ્રસ્તાવકને ન મળે તે ઉત્તરદાતાને મળે છે."
  "You get proposer_gets.":
    "તમને proposer_gets મળે છે."
  "You get {number} less proposer_gets.":
    "{number} માંથી proposer_gets બાદ કરતાં જે વધે તે તમને મળે છે."
  "private: your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=...":
    "ખાનગી: સામા પક્ષની મર્યાદા, 0 થી 1 વચ્ચે તેની ઉતાવળ અને દરેક વલણની સંભાવના વિશે તમારો અંદાજ, આ રીતે: limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."

  # Bargaining over several issues
  "Your points are the sum, over the issues, of your private weight times the worth.":
    "દરેક મુદ્દાના મૂલ્યને તમારા ખાનગી ભારાંક વડે ગુણીને સરવાળો કરતાં તમારા પોઇન્ટ બને છે."
  "Where units are split, the number that you read or write is how many you get.":
    "જ્યાં એકમો વહેંચાય છે, ત્યાં તમે જે સંખ્યા વાંચો કે લખો તેટલા એકમ તમને મળે છે."
  "Worth to either side:":
    "બંનેમાંથી દરેક પક્ષ માટે મૂલ્ય:"
  "Worth to the {role}:":
    "{role} માટે મૂલ્ય:"
  "{name}, {number} a unit":
    "{name}, એકમ દીઠ {number}"
  "{name} gives {number}":
    "{name} પર {number}"
  ", and in proportion between":
    ", અને વચ્ચે તે જ પ્રમાણમાં"
  "Your points, with your weights applied:":
    "તમારા ભારાંક લાગુ કર્યા પછી તમારા પોઇન્ટ:"
  "No deal gives you {number} points.":
    "સોદો ન થાય તો તમને {number} પોઇન્ટ મળે છે."
  "The {role}'s points:":
    "{role}ના પોઇન્ટ:"
  "private: the names of the issues, from the one that the other side cares about most to the least":
    "ખાનગી: મુદ્દાઓનાં નામ, સામા પક્ષ માટે સૌથી વધુ મહત્ત્વનાથી સૌથી ઓછા મહત્ત્વના ક્રમમાં"
  "private: before an offer, what you give up in it and what you get for that":
    "ખાનગી: દરખાસ્ત પહેલાં, તેમાં તમે શું જતું કરો છો અને બદલામાં શું મેળવો છો"
  "Two campers share out three packages each of food, water and firewood.":
    "બે કેમ્પર ખોરાક (food), પાણી (water) અને બળતણનાં લાકડાં (firewood) નાં ત્રણ-ત્રણ પેકેટ અંદરોઅંદર વહેંચે છે."
  "A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber.":
    "એક ખેડૂત પાસે 25 અનાજ (grain) અને 5 લાકડું (timber) છે, અને એક વનપાલ પાસે 5 અનાજ અને 25 લાકડું."
  "They settle what each ends up with.":
    "તેઓ નક્કી કરે છે કે અંતે કોની પાસે કેટલું રહેશે."
  "With no deal, each keeps what it holds.":
    "સોદો ન થાય તો જેની પાસે જે છે તે તેની પાસે જ રહે છે."
