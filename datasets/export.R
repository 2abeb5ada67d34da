# Writes the data sets that come from R's `datasets` and `MASS` packages. Run from this folder: Rscript export.R
save <- function(frame, name) write.csv(frame, paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
save(cbind(model = rownames(mtcars), mtcars), "mtcars")
for (name in c("airquality", "iris", "longley", "ToothGrowth", "warpbreaks", "npk", "CO2", "stackloss")) save(get(name), name)
save(MASS::oats, "oats")
save(cbind(month = format(seq(as.Date("1969-01-01"), by = "month", length.out = 192)), as.data.frame(Seatbelts)), "Seatbelts")
