# This joins the last two items of a list, in the `listed` filter.
conjunction: and
# This stands for `{first_name}` in a saved reply, if the customer's name is not known.
unnamed: there
# This opens a reminder, unless the profile sets `desk.reminder`.
reminder: We haven't heard back from you, so here is our last message again.
